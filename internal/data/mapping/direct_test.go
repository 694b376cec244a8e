package mapping_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	operands = []string{
		`value("a")`, `value("c")`, `value("l")`, `value("x")`, `value("empty")`, `decimal("a")`, `decimal("b")`, `decimal("c")`, `decimal("x")`,
		`total("l")`, `values("l")`, "key", "number", "0", "2", "1.25", `""`, `"é b"`, "nil", "true", "false",
	}
	// Each _ stands for an operand.
	operations = []string{
		"_ + _", "_ - _", "_ * _", "_ / _", "-_", "_ < _", "_ == _", "_ == nil", "nil != _", "_ in _", "_ ?? _", "_ && _", "_ or _", "not _",
		"_ ? _ : _", "_ != nil ? _ : _", "_ ?: _", "_[0]", "_[-1]", "_[1:]", "{k: _}", "len(_)", "trim(_)", "trim(_, _)", "trimPrefix(_, _)",
		"trimSuffix(_)", "upper(_)", "lower(_)", "split(_, _)", `split(_, " ")[1]`, "hasPrefix(_, _)", "hasSuffix(_, _)", "string(_)",
		"round(_, 1)", `lookup("countries", _)`,
	}
)

func randomExpression(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(4) == 0 {
		return operands[random.IntN(len(operands))]
	}
	text := operations[random.IntN(len(operations))]
	for strings.Contains(text, "_") {
		text = strings.Replace(text, "_", randomExpression(random, depth-1), 1)
	}
	return "(" + text + ")"
}

// requireSameInTheMachine relies on let, which only expr-lang's machine can run.
func requireSameInTheMachine(t *testing.T, text, input string) {
	want, wantProblems := expressionFlow("let unused = 0; "+text).one(t, input)
	got, problems := expressionFlow(text).one(t, input)
	require.Equal(t, want, got, text)
	require.Equal(t, wantProblems, problems, text)
}

func TestExpressionsGiveTheSameWithoutTheMachine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for compared := 0; compared < 1500; {
		text := randomExpression(random, 1+compared%3)
		if _, _, err := expressionFlow(text).compile(); err == nil {
			requireSameInTheMachine(t, text, expressionInput)
			compared++
		}
	}
}

func TestTheMemoryBudgetHoldsWithoutTheMachine(t *testing.T) {
	const once = `len(split(value("a"), ""))`
	input := "<a>" + strings.Repeat("x", 600_000) + "</a>"
	requireSameInTheMachine(t, once, input)
	requireSameInTheMachine(t, once+"+"+once, input)
}

func TestAComputedNumberIsRoundedAsItsTextIs(t *testing.T) {
	scaled := func(text string, scale int) string {
		out, problems := spec{top: fmt.Sprintf("map: {v: {expr: %s, scale: %d}}", strconv.Quote(text), scale)}.one(t, expressionInput)
		return fmt.Sprint(out, problems)
	}
	for _, text := range []string{"2.675", "-0.004", "-0.5", "1 / 3", "1.0 * 10 ** 30", `decimal("a") * 1.19`, `decimal("x")`} {
		for scale := range 4 {
			require.Equal(t, scaled("string("+text+")", scale), scaled(text, scale), text)
		}
	}
}

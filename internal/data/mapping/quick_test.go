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
		`total("l")`, `total("c")`, `total("x")`, `value("d")`, "kind", "-3", `values("l")`, "key", "number", "0", "2", "1.25", `""`, `"é b"`, "nil", "true", "false",
	}
	// Each _ stands for an operand.
	operations = []string{
		"_ + _", "_ - _", "_ * _", "_ / _", "-_", "_ < _", "_ == _", "_ == nil", "nil != _", "_ in _", "_ ?? _", "_ && _", "_ or _", "not _",
		"_ ? _ : _", "_ != nil ? _ : _", "_ ?: _", "_[0]", "_[-1]", "_[1:]", "{k: _}", "len(_)", "trim(_)", "trim(_, _)", "trimPrefix(_, _)",
		"trimSuffix(_)", "upper(_)", "lower(_)", "split(_, _)", `split(_, " ")[1]`, "hasPrefix(_, _)", "hasSuffix(_, _)", "string(_)",
		"_ % _", "_ >= _", "_ != _", "_ < _ < _", "_[:3]", "_[2:1]", "abs(_)", `split(_, "-")[2]`, `split(_, "E")[0]`, `hasPrefix(_, "0")`, `hasSuffix(_, "")`,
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
	for compared := 0; compared < 1000; {
		text := randomExpression(random, 1+compared%3)
		if _, _, err := expressionFlow(text).compile(); err == nil {
			requireSameInTheMachine(t, text, expressionInput)
			compared++
		}
	}
}

// Random operands seldom fit their operators, so each operation also gets all that are of one type.
func TestEveryOperationGivesTheSameWithoutTheMachine(t *testing.T) {
	texts := []string{`value("c")`, `value("x")`, `value("l")`, `value("d")`, `"é b"`}
	numbers := []string{`decimal("a")`, `decimal("x")`, `decimal("c")`, "0", "-3"}
	truths := []string{"true", "false", `(decimal("x") > 0)`}
	for _, operation := range operations {
		for _, alike := range [][]string{texts, numbers, truths} {
			seconds := alike
			if strings.Count(operation, "_") == 1 {
				seconds = alike[:1]
			}
			for _, first := range alike {
				for _, second := range seconds {
					text := strings.ReplaceAll(strings.Replace(operation, "_", first, 1), "_", second)
					if _, _, err := expressionFlow(text).compile(); err == nil {
						requireSameInTheMachine(t, text, expressionInput)
					}
				}
			}
		}
	}
}

func TestTheMemoryBudgetHoldsWithoutTheMachine(t *testing.T) {
	const once = `len(split(value("a"), ""))`
	input := "<a>" + strings.Repeat("x", 600_000) + "</a>"
	requireSameInTheMachine(t, once, input)
	requireSameInTheMachine(t, once+"+"+once, input)
}

func TestAFieldTakesAResultTheSameWithoutTheMachine(t *testing.T) {
	mapped := func(text, settings string) string {
		out, problems := spec{top: fmt.Sprintf("map: {v: {expr: %s, %s}}", strconv.Quote(text), settings)}.one(t, expressionInput)
		return fmt.Sprint(out, problems)
	}
	for _, text := range []string{
		"2.675", "-0.004", "-0.5", "1 / 3", "7", "1.0 * 10 ** 30", "9 * 10 ** 199 + 9 * 10 ** 199", `decimal("a") * 1.19`, `decimal("x")`,
		`value("x")`, `value("empty")`, `value("b")`, `value("c")`, `value("d")`, "1 < 2", `"\xff"`,
	} {
		for _, settings := range []string{
			"scale: 0", "scale: 2", "as: decimal", "as: integer", "as: boolean", "as: string", "as: date", "required: true", "default: 1, scale: 1",
		} {
			require.Equal(t, mapped("let unused = 0; "+text, settings), mapped(text, settings), "%s with %s", text, settings)
		}
	}
}

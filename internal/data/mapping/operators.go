package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/record"
)

// number is a decimal in an expression. Whole numbers from literals and variables stay ints, which expr-lang's own
// functions and indexes need.
type number struct{ d decimal.Decimal }

func (n number) String() string               { return n.d.String() }
func (n number) MarshalJSON() ([]byte, error) { return n.d.Append(nil), nil }

func asNumber(v any) (decimal.Decimal, bool) {
	switch v := v.(type) {
	case number:
		return v.d, true
	case int:
		return decimal.New(int64(v), 0), true
	case int64:
		return decimal.New(v, 0), true
	case time.Month:
		return decimal.New(int64(v), 0), true
	case time.Weekday:
		return decimal.New(int64(v), 0), true
	case float64: // only from methods such as a duration's Hours
		d, err := decimal.Parse(strconv.AppendFloat(nil, v, 'f', -1, 64))
		return d, err == nil
	}
	return decimal.Decimal{}, false
}

// toDecimal also reads text as a number.
func (r *Run) toDecimal(v any) (decimal.Decimal, error) {
	if d, ok := asNumber(v); ok {
		return d, nil
	}
	text, ok := v.(string)
	if !ok {
		return decimal.Decimal{}, r.environment.notANumber(v)
	}
	digits := []byte(text)
	d, err := r.environment.notationOf(digits).Parse(digits)
	if err != nil {
		return d, fmt.Errorf("%s %w", quote(text), err)
	}
	return d, nil
}

func (env *environment) notANumber(v any) error {
	if v != nil {
		return fmt.Errorf("%s is not a number; read numbers with decimal()", describe(v))
	}
	missing := &fault{code: codeMissing, at: env.context, message: "a value is missing; write ?? 0 after it if it may be"}
	if cause, known := env.latestAbsence(); known {
		missing.message = cause.String()
		if cause.reader != nil {
			missing.below = cause.reader.code.Text
		}
	}
	return missing
}

func describe(v any) string {
	if v == nil {
		return "a missing value"
	}
	return quote(toText(v))
}

func toText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case time.Time:
		if v.Location() == time.UTC && v.Equal(v.Truncate(24*time.Hour)) {
			return v.Format(isoDate)
		}
		return v.Format(time.RFC3339Nano)
	}
	if d, ok := asNumber(v); ok {
		return d.String()
	}
	return fmt.Sprint(v)
}

// toScalar returns an expression's result as a value, unless it is a list or a record.
func (r *Run) toScalar(result any) (v scalar, ok bool, err error) {
	d, isNumber := asNumber(result)
	if isNumber {
		r.computedText = d.Append(r.computedText[:0])
		return scalar{record.Number, r.computedText}, true, nil
	}
	switch result := result.(type) {
	case nil:
		return scalar{kind: record.Null}, true, nil
	case bool:
		v.kind = record.Boolean
	case string:
		if !utf8.ValidString(result) {
			return v, false, errors.New("the result is not UTF-8 text")
		}
	case time.Time, time.Duration:
	case map[string]any:
		return v, false, nil
	default:
		if reflect.TypeOf(result).Kind() != reflect.Slice {
			return v, false, errors.New("the result is not text, a number, a date, a list or a record")
		}
		return v, false, nil
	}
	r.computedText = append(r.computedText[:0], toText(result)...)
	return scalar{v.kind, r.computedText}, true, nil
}

var arithmetic = map[string]func(a, b decimal.Decimal) (decimal.Decimal, error){
	"+":  func(a, b decimal.Decimal) (decimal.Decimal, error) { return a.Add(b), nil },
	"-":  func(a, b decimal.Decimal) (decimal.Decimal, error) { return a.Sub(b), nil },
	"*":  decimal.Decimal.Mul,
	"/":  decimal.Decimal.Div,
	"%":  decimal.Decimal.Mod,
	"**": power,
	"^":  power,
}

// onTimes are expr-lang's own operators, for dates and durations.
var onTimes = map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply}

// orderings say which of less, equal and greater make a comparison true.
var orderings = map[string][3]bool{"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true}}

func (w *rewriter) operator(n *ast.BinaryNode) (ast.Node, error) {
	left := w.kindOf(n.Left)
	right := w.kindOf(n.Right)
	calculate, isArithmetic := arithmetic[n.Operator]
	ordering, isOrdering := orderings[n.Operator]
	isEquality := n.Operator == "==" || n.Operator == "!="
	hasText := left == textKind || right == textKind
	hasNumber := left == numberKind || right == numberKind
	if (isArithmetic || isOrdering || isEquality) && hasText && hasNumber || isArithmetic && n.Operator != "+" && hasText {
		return nil, fmt.Errorf("%s mixes text and numbers; use decimal(...) to calculate, or string(...) to join text", n.Operator)
	}
	if isEquality {
		w.notePresenceTest(n.Left, n.Right)
		w.notePresenceTest(n.Right, n.Left)
	}
	_, nilLeft := n.Left.(*ast.NilNode)
	_, nilRight := n.Right.(*ast.NilNode)
	switch {
	case isArithmetic && hasText:
		joined := w.call(textKind, calculation(n.Operator, calculate), n.Left, n.Right)
		w.joined = append(w.joined, joined)
		return joined, nil
	case isArithmetic && left == numberKind && right == numberKind:
		return w.call(numberKind, calculation(n.Operator, calculate), n.Left, n.Right), nil
	case isArithmetic:
		return w.call(unknownKind, calculation(n.Operator, calculate), n.Left, n.Right), nil
	case isOrdering:
		return w.call(booleanKind, func(env *environment, args []any) (any, error) {
			order, err := env.compare(args[0], args[1])
			return ordering[order+1], err
		}, n.Left, n.Right), nil
	case isEquality && !nilLeft && !nilRight:
		wanted := n.Operator == "=="
		return w.call(booleanKind, func(_ *environment, args []any) (any, error) { return equal(args[0], args[1]) == wanted, nil }, n.Left, n.Right), nil
	case n.Operator == "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if ok && left == textKind && len(list.Nodes) > 0 && w.kindOf(list.Nodes[0]) == numberKind {
			return nil, errors.New("in mixes text and numbers; use decimal(...), or put the list's items in quotes")
		}
		return w.call(booleanKind, contains, n.Left, n.Right), nil
	case n.Operator == "??":
		n.Right = w.replacing(n.Right)
		if left == right {
			w.kinds[n] = left
		}
	}
	return nil, nil
}

func calculation(operator string, calculate func(a, b decimal.Decimal) (decimal.Decimal, error)) function {
	return func(env *environment, args []any) (any, error) {
		a, isNumberA := asNumber(args[0])
		b, isNumberB := asNumber(args[1])
		if isNumberA && isNumberB {
			d, err := calculate(a, b)
			if err != nil && !errors.Is(err, decimal.ErrDivideZero) {
				err = fmt.Errorf("the result of %s %w", operator, err)
			}
			_, wholeA := args[0].(int)
			_, wholeB := args[1].(int)
			if wholeA && wholeB {
				if whole, fits := d.Int64(); fits {
					return int(whole), err
				}
			}
			return number{d}, err
		}
		x, y, ok := texts(args[0], args[1])
		if ok && operator == "+" {
			return x + y, nil
		}
		own := onTimes[operator]
		if own != nil && (isTime(args[0]) || isTime(args[1])) {
			return own(args[0], args[1]), nil
		}
		if isNumberA {
			return nil, env.notANumber(args[1])
		}
		return nil, env.notANumber(args[0])
	}
}

func isTime(v any) bool {
	switch v.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}

// texts returns two values as text if one is text, and the other text or missing.
func texts(a, b any) (x, y string, ok bool) {
	x, isTextA := a.(string)
	y, isTextB := b.(string)
	return x, y, isTextA && (isTextB || b == nil) || isTextB && a == nil
}

func power(base, exponent decimal.Decimal) (result decimal.Decimal, err error) {
	const most = 1000
	n, whole := exponent.Int64()
	if !whole || n > most || n < -most {
		return result, fmt.Errorf("needs a whole exponent of at most %d", most)
	}
	one := decimal.New(1, 0)
	result = one
	for i := max(n, -n); i > 0 && err == nil; i-- {
		result, err = result.Mul(base)
	}
	if n < 0 && err == nil {
		return one.Div(result)
	}
	return result, err
}

func equal(a, b any) bool {
	if x, y, ok := texts(a, b); ok {
		return x == y
	}
	x, isNumberA := asNumber(a)
	y, isNumberB := asNumber(b)
	if isNumberA || isNumberB {
		return isNumberA && isNumberB && x.Cmp(y) == 0
	}
	return runtime.Equal(a, b)
}

func (env *environment) compare(a, b any) (int, error) {
	x, isNumberA := asNumber(a)
	y, isNumberB := asNumber(b)
	textA, textB, areTexts := texts(a, b)
	switch {
	case isNumberA && isNumberB:
		return x.Cmp(y), nil
	case a == nil || b == nil:
		return 0, env.notANumber(nil)
	case areTexts:
		return cmp.Compare(textA, textB), nil
	case isTime(a) && isTime(b):
		return rank(runtime.More(a, b)) - rank(runtime.Less(a, b)), nil
	}
	return 0, fmt.Errorf("%s and %s cannot be compared", describe(a), describe(b))
}

func contains(_ *environment, args []any) (any, error) {
	list := reflect.ValueOf(args[1])
	if list.Kind() != reflect.Slice {
		return args[0] != nil && runtime.In(args[0], args[1]), nil
	}
	for _, item := range list.Seq2() {
		if equal(args[0], item.Interface()) {
			return true, nil
		}
	}
	return false, nil
}

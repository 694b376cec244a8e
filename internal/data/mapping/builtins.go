package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"example.com/tranche/internal/data/decimal"
)

// This file replaces those of expr-lang's functions that would use floats, count bytes or lose the order of a record.

const unrepeatable = "a message must have the same bytes each time it is made"

var refused = map[string]string{
	"now": unrepeatable, "keys": unrepeatable, "toPairs": unrepeatable,
	"log2": "its result is not exact", "fromJSON": "its numbers are not exact",
}

// onText are the functions whose first argument is text, for which a missing value is empty.
var onText = strings.Fields("len trim trimPrefix trimSuffix upper lower split splitAfter replace repeat indexOf lastIndexOf hasPrefix hasSuffix toBase64")

var builtinKinds = map[string]kind{
	"len": numberKind, "count": numberKind, "trim": textKind, "upper": textKind, "lower": textKind,
	"replace": textKind, "join": textKind, "split": listKind, "map": listKind, "filter": listKind, "uniq": listKind,
}

type exactFunction struct {
	kind        kind
	least, most int
	function    function
}

var exactFunctions = map[string]exactFunction{
	"string": {textKind, 1, 1, func(_ *environment, args []any) (any, error) { return toText(args[0]), nil }},
	"float":  {numberKind, 1, 1, numeric(func(d decimal.Decimal) decimal.Decimal { return d })},
	"abs":    {numberKind, 1, 1, numeric(absolute)},
	"floor":  {numberKind, 1, 1, numeric(floor)},
	"ceil":   {numberKind, 1, 1, numeric(func(d decimal.Decimal) decimal.Decimal { return floor(d.Neg()).Neg() })},
	"int":    {numberKind, 1, 1, whole},
	"round":  {numberKind, 1, 2, round},
	"sum":    {numberKind, 1, 1, overNumbers(sum)},
	"mean":   {numberKind, 1, 100, overNumbers(mean)},
	"median": {numberKind, 1, 100, overNumbers(median)},
	"min":    {unknownKind, 1, 100, extreme(-1)},
	"max":    {unknownKind, 1, 100, extreme(1)},
	"sortBy": {listKind, 2, 3, sortBy},
	"toJSON": {textKind, 1, 1, toJSON},

	"indexOf":     {numberKind, 2, 2, positionBy(strings.Index)},
	"lastIndexOf": {numberKind, 2, 2, positionBy(strings.LastIndex)},
}

func (w *rewriter) builtin(n *ast.BuiltinNode) (ast.Node, error) {
	name := n.Name
	args := n.Arguments
	reason, is := refused[name]
	if is {
		return nil, fmt.Errorf("%s cannot be used, as %s", name, reason)
	}
	if name == "len" && len(args) == 1 && w.kindOf(args[0]) == listKind && w.readers[args[0]] != nil {
		w.readers[args[0]].onlyTested = true // the matches are only counted
	}
	switch {
	case name == "values":
		return w.function(name, args)
	case name == "date" && len(args) > 1:
		return nil, w.guardLayout(&args[1], true)
	case name == "date" && len(args) == 1:
		args[0] = w.call(w.kindOf(args[0]), refuseZoneName, args[0])
		return nil, nil
	case name == "sum" && len(args) == 2:
		args = []ast.Node{&ast.BuiltinNode{Name: "map", Arguments: args}}
	case name == "sortBy":
		args = slices.Concat([]ast.Node{args[0], &ast.BuiltinNode{Name: "map", Arguments: args[:2]}}, args[2:])
	case name == "sort" && len(args) > 0:
		name = "sortBy"
		args = slices.Concat(args[:1], args)
	case (name == "first" || name == "last" || name == "get") && len(args) > 0:
		args[0] = w.call(unknownKind, asCharacters, args[0])
	case slices.Contains(onText, name) && len(args) > 0:
		args[0] = w.call(w.kindOf(args[0]), func(_ *environment, args []any) (any, error) {
			if args[0] == nil {
				return "", nil
			}
			return args[0], nil
		}, args[0])
	}
	exact, replaced := exactFunctions[name]
	if !replaced {
		w.kinds[n] = builtinKinds[name]
		return nil, nil
	}
	if len(args) < exact.least || len(args) > exact.most {
		return nil, fmt.Errorf("%s has the wrong number of arguments", n.Name)
	}
	return w.call(exact.kind, exact.function, args...), nil
}

// numeric makes a function of one number, or of text that spells one. Of a missing value it gives a missing value.
func numeric(apply func(decimal.Decimal) decimal.Decimal) function {
	return func(env *environment, args []any) (any, error) {
		text, isText := args[0].(string)
		if args[0] == nil || isText && strings.TrimSpace(text) == "" {
			return nil, nil
		}
		d, err := env.run.toDecimal(args[0])
		return number{apply(d)}, err
	}
}

func absolute(d decimal.Decimal) decimal.Decimal {
	if d.Sign() < 0 {
		return d.Neg()
	}
	return d
}

func floor(d decimal.Decimal) decimal.Decimal {
	truncated, exact := d.Rescale(0)
	if !exact && d.Sign() < 0 {
		return truncated.Sub(decimal.New(1, 0))
	}
	return truncated
}

var truncate = numeric(func(d decimal.Decimal) decimal.Decimal { return d.Truncate(0) })

func whole(env *environment, args []any) (any, error) {
	result, err := truncate(env, args)
	if d, ok := asNumber(result); ok {
		if small, fits := d.Int64(); fits {
			return int(small), err
		}
	}
	return result, err
}

func round(env *environment, args []any) (any, error) {
	scale := 0
	ok := true
	if len(args) == 2 {
		scale, ok = args[1].(int)
	}
	if !ok || scale < 0 || scale > decimal.MaxDigits {
		return nil, fmt.Errorf("round takes from 0 to %d decimals", decimal.MaxDigits)
	}
	return numeric(func(d decimal.Decimal) decimal.Decimal { return d.Round(scale) })(env, args)
}

// items returns the values in arguments and in the lists among them, without the missing ones.
func items(out []any, values ...any) []any {
	for _, v := range values {
		list := reflect.ValueOf(v)
		if list.Kind() == reflect.Slice {
			for _, item := range list.Seq2() {
				out = items(out, item.Interface())
			}
		} else if v != nil && v != "" {
			out = append(out, v)
		}
	}
	return out
}

func (env *environment) numbers(values []any) (numbers []decimal.Decimal, err error) {
	numbers = make([]decimal.Decimal, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		numbers[i], err = env.run.toDecimal(values[i])
	}
	return numbers, err
}

func overNumbers(apply func([]decimal.Decimal) (any, error)) function {
	return func(env *environment, args []any) (any, error) {
		numbers, err := env.numbers(items(nil, args...))
		if err != nil {
			return nil, err
		}
		return apply(numbers)
	}
}

func addUp(numbers []decimal.Decimal) (total decimal.Decimal) {
	for _, d := range numbers {
		total = total.Add(d)
	}
	return total
}

func sum(numbers []decimal.Decimal) (any, error) { return number{addUp(numbers)}, nil }

func mean(numbers []decimal.Decimal) (any, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	d, err := addUp(numbers).Div(decimal.New(int64(len(numbers)), 0))
	return number{d}, err
}

func median(numbers []decimal.Decimal) (any, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(numbers, decimal.Decimal.Cmp)
	return mean(numbers[(len(numbers)-1)/2 : len(numbers)/2+1])
}

// extreme makes min or max. They compare as numbers where all values spell one, so that "10" is more than "9".
func extreme(side int) function {
	return func(env *environment, args []any) (any, error) {
		values := items(nil, args...)
		if numbers, err := env.numbers(values); err == nil {
			for i, d := range numbers {
				_, isText := values[i].(string)
				if isText {
					values[i] = number{d}
				}
			}
		}
		var best any
		for _, v := range values {
			if best == nil {
				best = v
			} else if order, err := env.compare(v, best); err != nil {
				return nil, err
			} else if order == side {
				best = v
			}
		}
		return best, nil
	}
}

// sortBy takes a list, its items' keys, and perhaps "asc" or "desc".
func sortBy(env *environment, args []any) (_ any, err error) {
	list := reflect.ValueOf(args[0])
	keys := reflect.ValueOf(args[1])
	direction := 1
	if list.Kind() != reflect.Slice || len(args) == 3 && args[2] != "asc" && args[2] != "desc" {
		return nil, errors.New(`sorting takes a list, and perhaps "asc" or "desc"`)
	}
	if len(args) == 3 && args[2] == "desc" {
		direction = -1
	}
	order := make([]int, list.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		result, fault := env.compare(keys.Index(a).Interface(), keys.Index(b).Interface())
		err = cmp.Or(err, fault)
		return result * direction
	})
	sorted := make([]any, len(order))
	for i, from := range order {
		sorted[i] = list.Index(from).Interface()
	}
	return sorted, err
}

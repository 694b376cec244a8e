package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm/runtime"
)

// Once it is rewritten, the usual expression is only calls of our own functions. expr-lang's machine would allocate the
// arguments of each, and take longer over that than the functions do. So such an expression is run as nested closures.

// evaluator gives the value of a node. It fails by a panic, as expr-lang's functions do.
type evaluator func(env *environment) any

// directBuiltins are those of expr-lang's functions that are called without its machine. They all take text.
var directBuiltins = strings.Fields("len trim trimPrefix trimSuffix upper lower split hasPrefix hasSuffix")

// run gives what expr-lang's machine would, errors included.
func (e evaluator) run(env *environment) (result any, err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		located := &file.Error{Message: fmt.Sprint(cause)}
		if failure, ok := cause.(error); ok {
			located.Wrap(failure)
		}
		err = located
	}()
	env.arguments = env.arguments[:0]
	env.memory = 0
	return e(env), nil
}

// direct returns the evaluator of a rewritten node, or nil if anything in it needs the machine.
func (w *rewriter) direct(n ast.Node) evaluator {
	switch n := n.(type) {
	case *ast.NilNode:
		return constant(nil)
	case *ast.StringNode:
		return constant(n.Value)
	case *ast.IntegerNode:
		return constant(n.Value)
	case *ast.BoolNode:
		return constant(n.Value)
	case *ast.ConstantNode:
		return constant(n.Value)
	case *ast.CallNode:
		if fn := w.functions[n]; fn != nil {
			return w.directCall(fn, n.Arguments[1:])
		}
	case *ast.BuiltinNode:
		if slices.Contains(directBuiltins, n.Name) {
			return w.directCall(asFunction(builtin.Builtins[builtin.Index[n.Name]]), n.Arguments)
		}
	case *ast.ConditionalNode:
		return w.directChoice(n)
	case *ast.UnaryNode: // A sign has been rewritten, so it is "not".
		return w.directCall(negation, []ast.Node{n.Node})
	case *ast.BinaryNode:
		return w.directOperator(n)
	}
	return nil
}

func constant(value any) evaluator { return func(*environment) any { return value } }

func (w *rewriter) directCall(fn function, nodes []ast.Node) evaluator {
	var arguments []evaluator
	for _, n := range nodes {
		argument := w.direct(n)
		if argument == nil {
			return nil
		}
		arguments = append(arguments, argument)
	}
	return func(env *environment) any {
		first := len(env.arguments)
		for _, argument := range arguments {
			value := argument(env)
			env.arguments = append(env.arguments, value)
		}
		result, err := fn(env, env.arguments[first:])
		if err != nil {
			panic(err)
		}
		env.arguments = env.arguments[:first]
		return result
	}
}

func negation(_ *environment, args []any) (any, error) { return isFalse(args[0]), nil }

var errMemoryBudget = errors.New("memory budget exceeded")

// asFunction returns one of expr-lang's functions in the form of ours. It counts memory as the machine does.
func asFunction(b *builtin.Function) function {
	return func(env *environment, args []any) (result any, err error) {
		var memory uint
		switch {
		case b.Fast != nil:
			result = b.Fast(args[0])
			if text, isText := result.(string); isText {
				memory = uint(max(len(text)-len(args[0].(string)), 0))
			}
		case b.Safe != nil:
			result, memory, err = b.Safe(conf.DefaultMemoryBudget-env.memory, args...)
		default:
			return b.Func(args...)
		}
		env.memory += memory
		if env.memory >= conf.DefaultMemoryBudget {
			return nil, errMemoryBudget
		}
		return result, err
	}
}

func (w *rewriter) directChoice(n *ast.ConditionalNode) evaluator {
	condition := w.direct(n.Cond)
	then := w.direct(n.Exp1)
	otherwise := w.direct(n.Exp2)
	if condition == nil || then == nil || otherwise == nil {
		return nil
	}
	return func(env *environment) any {
		if condition(env).(bool) {
			return then(env)
		}
		return otherwise(env)
	}
}

// leftDecides has the operators that may not need their right side, with the test of whether the left is the result.
var leftDecides = map[string]func(left any) bool{
	"??": func(left any) bool { return !runtime.IsNil(left) },
	"||": isTrue, "or": isTrue, "&&": isFalse, "and": isFalse,
}

func isTrue(v any) bool  { return v.(bool) }
func isFalse(v any) bool { return !v.(bool) }

func (w *rewriter) directOperator(n *ast.BinaryNode) evaluator {
	if n.Operator == "==" || n.Operator == "!=" { // One side is nil, or it would have been rewritten.
		wanted := n.Operator == "=="
		return w.directCall(func(_ *environment, args []any) (any, error) {
			return runtime.Equal(args[0], args[1]) == wanted, nil
		}, []ast.Node{n.Left, n.Right})
	}
	decides := leftDecides[n.Operator]
	left := w.direct(n.Left)
	right := w.direct(n.Right)
	if decides == nil || left == nil || right == nil {
		return nil
	}
	return func(env *environment) any {
		value := left(env)
		if decides(value) {
			return value
		}
		return right(env)
	}
}

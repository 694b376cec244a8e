package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// In an expression, date(text, layout) and a date's Format take Go's notation, which copies any other as it stands.

var otherNotation = regexp.MustCompile(`(?i)yy|%[a-z]|(^|[^a-z])(mm|dd|hh)`)

// guardLayout has a layout argument checked. A literal is checked now. Any layout that has not passed that check is
// checked again each time that it is used.
func (w *rewriter) guardLayout(slot *ast.Node, reads bool) error {
	written, isLiteral := (*slot).(*ast.StringNode)
	if isLiteral {
		objection := checkGoLayout(written.Value, reads)
		if objection == nil || w.flow.Object(objection) != nil {
			return objection
		}
	}
	*slot = w.call(textKind, func(_ *environment, args []any) (any, error) {
		return args[0], checkGoLayout(toText(args[0]), reads)
	}, *slot)
	return nil
}

func checkGoLayout(layout string, reads bool) error {
	parts := goParts(layout)
	err := checkDigits(parts)
	switch {
	case otherNotation.MatchString(layout) || !slices.ContainsFunc(parts, func(p datePart) bool { return p.unit != literalUnit }):
		err = errors.New("its letters would stay as they are")
	case reads && strings.Contains(layout, "MST"):
		err = errors.New("a zone's name would be taken for UTC")
	case reads && err == nil && has(parts, yearUnit):
		err = cmp.Or(checkOrder(parts), checkParts(parts))
	}
	if err != nil {
		return fmt.Errorf("the layout %q is taken for Go's notation, and so %w; write 02.01.2006 15:04:05 for DD.MM.YYYY HH:mm:ss, "+
			"or read the date in a field with layout", layout, err)
	}
	return nil
}

// zoneAtEnd matches the word after a time, as in 05:29:41 EST.
var zoneAtEnd = regexp.MustCompile(`:\d\d +([^\s\d]\S*)$`)

// refuseZoneName passes on the text of a date that has no layout, unless Go would take its zone's name for UTC.
func refuseZoneName(_ *environment, args []any) (any, error) {
	text := toText(args[0])
	zone := zoneAtEnd.FindStringSubmatch(text)
	if zone != nil && !slices.Contains(utcNames, zone[1]) {
		return nil, fmt.Errorf("date cannot tell the offset of %s in %s; read it in a field with layout and zones", zone[1], quote(text))
	}
	return args[0], nil
}

// isFormatCall reports whether a call is that of a date's Format.
func isFormatCall(n *ast.CallNode) bool {
	member, isMember := n.Callee.(*ast.MemberNode)
	if !isMember || len(n.Arguments) != 1 {
		return false
	}
	name, isName := member.Property.(*ast.StringNode)
	return isName && name.Value == "Format"
}

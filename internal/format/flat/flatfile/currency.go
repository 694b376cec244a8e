package flatfile

import (
	"slices"

	"example.com/tranche/internal/data/decimal"
	"example.com/tranche/internal/data/path"
)

// ColumnRef is a column, by its record type and where it starts.
type ColumnRef struct {
	Type int `json:"type"`
	At   int `json:"at"`
}

// checkSigns notes a column in which the record has a second currency sign. Signs in such a column are no longer
// dropped when a value is read as a number, because that would add up different currencies. The fields in
// unsigned are known to have none.
func (a *Audit) checkSigns(unsigned columnSet) {
	s := a.scanner
	columns := a.signed[s.Type]
	for i := range columns {
		if unsigned>>uint(columns[i].at)&1 != 0 {
			continue
		}
		cell := s.cell(&columns[i])
		if !decimal.MayBeAmount(cell) || isDigit(cell[0]) && isDigit(cell[len(cell)-1]) {
			continue
		}
		known := &a.Signs[s.Type][i]
		place := ColumnRef{s.Type, columns[i].at}
		sign := decimal.CurrencyOf(cell)
		switch {
		case sign == nil || string(sign) == *known:
		case *known == "":
			*known = string(sign)
		case !slices.Contains(s.layout.Mixed, place):
			s.layout.Mixed = append(s.layout.Mixed, place)
		}
	}
}

// NotationAt is the notation of the record's column that plain steps lead to.
func (p *Parser) NotationAt(steps []path.Step) decimal.Notation {
	if p.layout.Mixed == nil {
		return p.layout.Notation
	}
	c := findColumn(p.columns[p.Type], steps[0].Local)
	if c != nil && slices.Contains(p.layout.Mixed, ColumnRef{p.Type, c.at}) {
		return p.layout.Notation &^ decimal.WithCurrency
	}
	return p.layout.Notation
}

// hasMixedSign reports whether the record has a currency sign in a column that has several.
func (p *Parser) hasMixedSign() bool {
	return slices.ContainsFunc(p.built[p.Type], func(c column) bool {
		return slices.Contains(p.layout.Mixed, ColumnRef{p.Type, c.at}) && decimal.CurrencyOf(p.cell(&c)) != nil
	})
}

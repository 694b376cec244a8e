package flatfile

import "example.com/tranche/internal/data/decimal"

const tableAdvice = "send each table as a file of its own, or pass over the rest with read.csv.footer, or if it is a row, set read.csv.one_table to true"

// headerNames are the names of the transactions' columns.
type headerNames struct {
	places map[string]int // by loosely
	// lengths has a bit for the length of each name, by its first byte in lower case. It spares most values the map.
	lengths [256]uint64
	// count is the number of names, and numbers that of those that are numbers, such as years.
	count, numbers int
}

func (h *headerNames) set(columns []column) {
	h.places = map[string]int{}
	for _, c := range columns {
		name := c.name.Raw
		if name == "" || name == placeName(c.at) {
			continue
		}
		h.places[loosely(name)] = c.at
		h.lengths[name[0]|' '] |= 1 << (len(name) % 64)
		h.count++
		if _, _, ok := decimal.Unstated.Estimate([]byte(name)); ok {
			h.numbers++
		}
	}
	h.count = min(h.count, watchedColumns)
}

func (h *headerNames) mayBeAmong(cells [][]byte) bool {
	alike := 0
	for _, cell := range cells {
		cell = trimSpaces(cell)
		if len(cell) > 0 && h.lengths[cell[0]|' ']>>(len(cell)%64)&1 != 0 {
			alike++
		}
	}
	return alike > 0 && 3*alike >= h.count
}

// checkOwnHeader reports whether the line above the rows is a header with names of the flow's columns. It finds one that
// has such a name in another place, where the columns would be read for one another.
func (a *Audit) checkOwnHeader(line int64) bool {
	s := a.scanner
	inPlace := map[int]bool{}
	var moved []int
	for i := range s.fields {
		place, found := a.names.places[loosely(string(s.field(i)))]
		if found && place == i {
			inPlace[place] = true
		} else if found {
			moved = append(moved, i)
		}
	}
	// Without header: true, one name may be the label of a title.
	header := s.format.read.CSV.Header
	if (header == nil || !*header) && len(inPlace)+len(moved) < 2 {
		return false
	}
	for _, i := range moved {
		name := string(s.field(i))
		place := a.names.places[loosely(name)]
		if !inPlace[place] {
			a.report.Doubt("line %d, the file's header, has %.40q in column %d, and the flow has it in column %d, so values would be read under the wrong names; "+
				"put read.csv.columns in the file's order, or if the name is meant so, give the flow's column another", line, name, i+1, place+1)
			return true
		}
	}
	return len(inPlace) > 0
}

// checkHeader reports whether a row spells so many of the header's names that it is another header.
func (a *Audit) checkHeader(cells [][]byte) bool {
	s := a.scanner
	names := &a.names
	if s.format.read.CSV.OneTable || !names.mayBeAmong(cells) {
		return false
	}
	shared := map[int]bool{}
	inPlace := 0
	for i, cell := range cells {
		place, found := names.places[loosely(string(cell))]
		if found {
			shared[place] = true
		}
		if found && place == i {
			inPlace++
		}
	}
	switch {
	case len(shared) > 1 && 2*len(shared) > names.count:
		a.report.Refuse("line %d is another header, with columns that are moved, added, dropped or renamed, so the rows under it would be misread; %s", s.Line, tableAdvice)
	case 2*inPlace >= names.count:
		a.report.Doubt("line %d looks like the header of another table: it repeats the name of a column; %s", s.Line, tableAdvice)
	default:
		return false
	}
	return true
}

package encode

import (
	"strconv"

	"example.com/tranche/internal/data/record"
)

// Mixed content is of two kinds. Prose, such as <p>Do <em>not</em> ship</p>, means something else without the words of
// its children, so it is written as one text, and each child only says which characters are its own. Any other text,
// as in <Qty>5<Unit>kg</Unit></Qty>, stays apart from the children, which keep their values.

// spanField names the characters of the prose around it that an element covers.
const spanField = "#span"

// childAfterText returns the child that follows the first piece of an element's own text, or record.None.
func childAfterText(t *record.Tree, id record.ID) record.ID {
	for content := t.Content(id); ; {
		text, child := content.Next()
		if child == record.None || !record.IsBlank(text) {
			return child
		}
	}
}

func (e *jsonEncoder) writeSpan(s record.Span) {
	e.key(`"` + spanField + `":[`)
	e.out = strconv.AppendInt(e.out, int64(s.From), 10)
	e.out = strconv.AppendInt(append(e.out, ','), int64(s.To), 10)
	e.out = append(e.out, ']')
}

func (e *jsonEncoder) writeText(text []byte) {
	e.key(`"` + TextField + `":`)
	e.out = AppendJSONString(e.out, text)
}

// repeatedNames returns the local names that several of an element's child elements have.
func repeatedNames(t *record.Tree, id record.ID) map[string]bool {
	repeats := map[string]bool{}
	for content := t.Content(id); ; {
		_, child := content.Next()
		if child == record.None {
			return repeats
		}
		name := t.Nodes[child].Local.Value()
		_, seen := repeats[name]
		repeats[name] = seen
	}
}

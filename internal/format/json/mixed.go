package json

import (
	"strconv"

	"example.com/tranche/internal/data/encode"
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

func (e *encoder) writeSpan(s record.Span) {
	e.key(`"` + spanField + `":[`)
	e.Out = strconv.AppendInt(e.Out, int64(s.From), 10)
	e.Out = strconv.AppendInt(append(e.Out, ','), int64(s.To), 10)
	e.Out = append(e.Out, ']')
}

func (e *encoder) writeText(text []byte) {
	e.key(`"` + encode.TextField + `":`)
	e.Out = encode.AppendJSONString(e.Out, text)
}

package flat_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextThatASpreadsheetWouldRunIsGuarded(t *testing.T) {
	j := compile(t, copying("format: jsonl", "format: csv, csv: {header: false}, map: {v: v}"))
	written := func(text string) string { return j.Complete(fmt.Sprintf(`{"v":%q}`+"\n", text)).Output() }
	for _, formula := range []string{"=1+1", "@x", "-2+3", "+cmd|x", " =1", "\t=1", "+1+1", "-A1"} {
		assert.Equal(t, "'"+formula+"\n", written(formula))
	}
	for _, harmless := range []string{"-7.00", "+47 22 33 44 55", "+1 (555) 123-4567", "-1e5", "-", "a=b"} {
		assert.Equal(t, harmless+"\n", written(harmless))
	}
}

package plugin_test

import (
	"errors"
	"strings"

	"example.com/tranche/plugin"
)

func init() {
	plugin.RegisterLineFormat(plugin.LineFormat{Name: "stock", Parse: parseStock})
}

// parseStock reads a line such as "12 x Toner".
func parseStock(line string) ([]plugin.Value, error) {
	count, name, found := strings.Cut(line, " x ")
	if !found {
		return nil, errors.New("it has no x")
	}
	return []plugin.Value{{Name: "count", Text: count}, {Name: "name", Text: name}}, nil
}

// After the registration in init, a flow can read the format stock.
func ExampleRegisterLineFormat() {
	try(`
read: {format: stock}
targets: {out: {dir: out, format: jsonl}}`, "12 x Toner\n3 x Paper\n")
	// Output:
	// {"count":"12","name":"Toner"}
	// {"count":"3","name":"Paper"}
}

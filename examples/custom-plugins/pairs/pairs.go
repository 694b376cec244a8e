// Package pairs adds the format pairs, which has one record on each line, such as sku=007|name=Toner.
package pairs

import (
	"fmt"
	"strings"

	"example.com/tranche/plugin"
)

func init() {
	plugin.RegisterLineFormat(plugin.LineFormat{Name: "pairs", Parse: parse, Write: write})
}

// parse reads one line. An error makes only that transaction invalid.
func parse(line string) ([]plugin.Value, error) {
	if strings.HasPrefix(line, "#") {
		return nil, nil // a comment is no record
	}
	var values []plugin.Value
	for pair := range strings.SplitSeq(line, "|") {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%q has no =", pair)
		}
		values = append(values, plugin.Value{Name: name, Text: text})
	}
	return values, nil
}

// write makes one line. It refuses what would be read back as something else.
func write(values []plugin.Value) (string, error) {
	var pairs []string
	for _, v := range values {
		if strings.ContainsAny(v.Name, "#=|\r\n") || strings.ContainsAny(v.Text, "|\r\n") {
			return "", fmt.Errorf("%s has a character that this format cannot hold", v.Name)
		}
		pairs = append(pairs, v.Name+"="+v.Text)
	}
	return strings.Join(pairs, "|"), nil
}

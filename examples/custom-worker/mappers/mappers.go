// Package mappers has the Go functions that this module's flows call.
package mappers

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"example.com/tranche/service"
)

// All are the mappers by the name that a flow gives in {go: NAME}.
var All = map[string]service.Mapper{"summary": summary}

// summary adds up a statement's lines for each description, in order of appearance. An error makes only this statement
// invalid. A mapper is called from many goroutines, and must give the same result for the same element.
func summary(statement *etree.Element) (*etree.Element, error) {
	var descriptions []string
	sums := map[string]*big.Rat{}
	lines := map[string]int{}
	for i, line := range statement.SelectElements("StatementDetail") {
		description := line.SelectElement("Description").NotNil().Text()
		amount, ok := new(big.Rat).SetString(strings.TrimSpace(line.SelectElement("Amount").NotNil().Text()))
		if !ok {
			return nil, fmt.Errorf("line %d has no amount", i+1)
		}
		if sums[description] == nil {
			descriptions = append(descriptions, description)
			sums[description] = new(big.Rat)
		}
		sums[description].Add(sums[description], amount)
		lines[description]++
	}
	result := etree.NewElement("summary")
	for _, description := range descriptions {
		item := result.CreateElement("item")
		item.CreateAttr("description", description)
		item.CreateAttr("lines", strconv.Itoa(lines[description]))
		item.SetText(sums[description].FloatString(2))
	}
	return result, nil
}

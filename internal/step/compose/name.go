package compose

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/input"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

// address fills in what connectors other than HTTP need: names, subject and topic.
func (c *Composer) address(message *connector.Message, address ledger.Address, what, extension string) (err error) {
	v := &message.Variables
	if message.Subject == "" {
		message.Subject = strings.TrimSpace(fmt.Sprintf("%s: %s %d of %s %s", v.Flow, what, address.Number, v.Document, v.Key))
	}
	words := []string{v.Flow, c.flow.Revision.Plan.Title(c.output), what, v.Change, v.Key}
	for i, word := range words {
		words[i] = cmp.Or(document.Slug(word), "-")
	}
	message.Topic = strings.Join(words, ".")
	message.Names, err = c.names(message, address, extension)
	if err != nil {
		return err
	}
	template := c.flow.FileName(c.output)
	if template.Given() && !template.Uses("document") {
		message.SharedNames = len(message.Names) - ownNames
	}
	return nil
}

// ownNames is how many of a message's names, at their end, are sure to have the document's id or the message's.
const ownNames = 2

// names returns a message's file name, and others for when that is taken. No two messages of a
// document have the same first name.
func (c *Composer) names(message *connector.Message, address ledger.Address, extension string) ([]string, error) {
	v := &message.Variables
	number := "-" + strconv.FormatInt(address.Number, 10)
	if address.Part != 0 {
		number += "-" + strconv.Itoa(address.Part)
	}
	template := c.flow.FileName(c.output)
	if !template.Given() {
		name := c.defaultName(v, number)
		return []string{name + extension, name + "-" + message.ID + extension}, nil
	}
	name := connector.FileName(template, v)
	names := []string{name, connector.WithSuffix(name, number), connector.WithSuffix(name, "-"+v.Document+number), connector.WithSuffix(name, "-"+message.ID)}
	shared, err := c.shared(template, v, address)
	if err != nil {
		return nil, err
	}
	if shared {
		return names[1:], nil
	}
	return names, nil
}

func (c *Composer) defaultName(v *flow.Variables, number string) string {
	if c.output.Kind != ledger.Target && c.output.Kind != ledger.Archive {
		return v.Document + "-" + c.output.Kind + number
	}
	target := &c.flow.Targets[c.output.Target]
	if v.Batch == 1 && target.Max == 0 {
		return v.Document + "-" + target.Key // It is the target's only message.
	}
	return v.Document + "-" + target.Key + number
}

// shared reports whether an earlier message of the document could have the same name.
func (c *Composer) shared(template flow.Template, v *flow.Variables, address ledger.Address) (bool, error) {
	switch {
	case v.Batch != 0:
		return v.Batch > 1 && !template.Uses("batch"), nil
	case !template.Uses("part") && (address.Part > 1 || address.Part == 1 && c.output.Kind == ledger.Notify):
		return true, nil
	case template.Uses("number"):
		return false, nil
	case template.Uses("key") && !c.output.IsNotification():
		return input.Repeated(c.ctx, c.document, address.Number)
	default:
		return address.Number > 1 && !template.Uses("key"), nil
	}
}

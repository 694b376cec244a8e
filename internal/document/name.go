package document

import (
	"strconv"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/ledger"
)

func (f *Flow) nameOf(lane ledger.Output) flow.Template {
	if name := f.outlet(lane).Name; name.Given() || lane.Kind != ledger.Archive {
		return name
	}
	return f.Targets[lane.Target].Name
}

// names returns a message's file name, and others for when that is taken by other content. No two messages of a
// document have the same first name.
func (c *composer) names(message *connector.Message, address ledger.Address, extension string) ([]string, error) {
	v := &message.Variables
	template := c.flow.nameOf(c.lane)
	number := "-" + strconv.FormatInt(address.Number, 10)
	if address.Part != 0 {
		number += "-" + strconv.Itoa(address.Part)
	}
	if !template.Given() {
		name := v.Document + "-" + c.lane.Kind
		if c.lane.Kind == ledger.Target || c.lane.Kind == ledger.Archive {
			name = v.Document + "-" + c.flow.Targets[c.lane.Target].Key
		}
		if only := v.Batch == 1 && c.flow.Targets[c.lane.Target].Max == 0; !only {
			name += number
		}
		return []string{name + extension, name + "-" + message.ID + extension}, nil
	}
	name := connector.FileName(template, v)
	names := []string{name, connector.WithSuffix(name, number), connector.WithSuffix(name, "-"+v.Document+number), connector.WithSuffix(name, "-"+message.ID)}
	shared, err := c.shared(template, v, address)
	if shared {
		names = names[1:]
	}
	return names, err
}

// shared reports whether an earlier message of the document could have the same name.
func (c *composer) shared(template flow.Template, v *flow.Variables, address ledger.Address) (bool, error) {
	switch {
	case v.Batch != 0:
		return v.Batch > 1 && !template.Uses("batch"), nil
	case !template.Uses("part") && (address.Part > 1 || address.Part == 1 && c.lane.Kind == ledger.Notify):
		return true, nil
	case template.Uses("number"):
		return false, nil
	case template.Uses("key") && !c.lane.IsNotification():
		return c.document.repeated(c.ctx, address.Number)
	default:
		return address.Number > 1 && !template.Uses("key"), nil
	}
}

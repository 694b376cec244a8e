package flow_test

import (
	"fmt"
	"os"

	_ "example.com/tranche/internal/builtin" // the flows in this package's tests use the built-in keys
	"example.com/tranche/internal/flow"
)

// watermarkKeys are what an imagined plug-in adds to each target.
type watermarkKeys struct {
	Watermark *watermark `yaml:"watermark" doc:"watermark stamps each message."`
}

type watermark struct {
	At     flow.Position
	Text   string `yaml:"text,short,required"`
	Corner string `yaml:"corner" default:"top" enum:"top,bottom"`
}

func (k *watermarkKeys) Check(_ *flow.Flow, t *flow.Target) error {
	if k.Watermark != nil && t.Per == flow.PerDocument {
		return k.Watermark.At.Errorf("target %s has a watermark, which needs per: transaction", t.Key)
	}
	return nil
}

var watermarks = flow.Extend[flow.Target, watermarkKeys](flow.Order{})

func init() { flow.AddChoice[watermark]("corner", "middle", 0) }

func ExampleExtend() {
	for _, target := range []string{
		"{dir: out, watermark: COPY}",
		"{dir: out, watermark: COPY, per: document}",
		"{dir: out, watermark: {text: COPY, corner: left}}",
	} {
		f, err := flow.Load(&flow.Bundle{Name: "flow.yaml", Text: "name: orders\ntargets:\n  books: " + target}, os.LookupEnv)
		if err != nil {
			fmt.Println(err)
			continue
		}
		settings := watermarks.Of(&f.Targets[0]).Watermark
		fmt.Println(settings.Text, settings.Corner)
	}
	// Output:
	// COPY top
	// flow.yaml:3: target books has a watermark, which needs per: transaction
	// flow.yaml:3: targets.books.watermark.corner is "left", but must be one of top, bottom, middle
}

// Package json is the formats json, for messages, and jsonl, for documents and messages. Numbers keep their digits,
// text stays text, and a list stays a list with one item.
//
// A file of JSON Lines has record types, groups and footers like any flat file, so package flat reads it.
package json

import (
	"example.com/tranche/internal/data/encode"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat"
)

// Names of formats in a flow.
const (
	Name      = "json"
	LinesName = "jsonl"
)

func init() {
	format.Register(format.Format{
		Name:        Name,
		ContentType: "application/json",
		Extension:   ".json",
		Output: &format.Output{
			Rank:    2,
			Traits:  encode.Traits{PlainKeys: true, JSONValues: true},
			Dialect: func(*flow.Target) encode.Dialect { return dialect{} },
		},
	})
	format.Register(format.Format{
		Name:        LinesName,
		ContentType: "application/x-ndjson",
		Extension:   ".jsonl",
		Input:       flat.LineInput(LinesName, 5, nil),
		Output: &format.Output{
			Rank:    3,
			Traits:  encode.Traits{PlainKeys: true, Rows: true, UniqueNames: true, JSONValues: true},
			Dialect: func(*flow.Target) encode.Dialect { return dialect{lines: true} },
		},
	})
}

type dialect struct{ lines bool }

func (d dialect) NewEncoder(f *encode.Format) encode.Encoder {
	return &encoder{format: f, lines: d.lines}
}

func (d dialect) Frame(f *encode.Format) encode.Frame {
	switch {
	case d.lines:
		return encode.Frame{}
	case f.Batch:
		return encode.Frame{Open: "[", BeforeFirst: "\n", Between: ",\n", Close: "\n]\n"}
	default:
		return encode.Frame{Close: "\n"}
	}
}

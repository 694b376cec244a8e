// Package docs is the part of the manual that the commands carry with them.
package docs

import (
	_ "embed"
	"encoding/json"
	"fmt"

	"example.com/tranche/internal/flow"
)

// FlowSchema is the JSON Schema of flow files. It is generated from the types of package flow and of the built-in plug-ins.
//
//go:generate go test . -run TestTheJSONSchemaIsCurrent -update
//go:embed flow.schema.json
var FlowSchema []byte

// describedMapping is as much of a mapping in FlowSchema as holds descriptions.
type describedMapping struct {
	Properties  map[string]struct{ Description string }
	Definitions map[string]describedMapping
}

// ProgramFlowSchema is FlowSchema with the keys and formats of the custom plug-ins in this program.
func ProgramFlowSchema() ([]byte, error) {
	// A program does not have the comments that describe the built-in keys, but FlowSchema has.
	var top describedMapping
	if err := json.Unmarshal(FlowSchema, &top); err != nil {
		return nil, fmt.Errorf("reading the built-in JSON Schema: %w", err)
	}
	return flow.JSONSchema(func(k flow.SchemaKey) string {
		if k.Definition == "" {
			return top.Properties[k.Name].Description
		}
		return top.Definitions[k.Definition].Properties[k.Name].Description
	})
}

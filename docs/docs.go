// Package docs is the part of the manual that the commands carry with them.
package docs

import _ "embed"

// FlowSchema is the JSON Schema of flow files. It is generated from the types of package flow and of the built-in plug-ins.
//
//go:generate go test . -run TestTheJSONSchemaIsCurrent -update
//go:embed flow.schema.json
var FlowSchema []byte

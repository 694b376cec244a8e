// Package flow is the flow file: its keys, defaults and environment references. It promises that every mistake in
// the file's shape is reported with file and line, and that a stored flow holds no secret. Paths and expressions
// are kept as text here, and compiled by the pipeline.
//
// # Keys are tagged fields
//
// Each mapping of the file is a struct, and each key is a field with these tags:
//
//	yaml:"name"      the key's name, followed by any of these options:
//	   ,required     the mapping must have the key
//	   ,short        a bare value in place of the mapping sets this key, as in dir: out
//	   ,key          a list of such structs is written as a mapping, and this field gets each entry's name
//	   ,key,listed   the same, and a list of bare names will do too
//	   ,kind         in a source or an outlet, a pointer that is one of its alternatives, of which exactly one is given
//	default:"30s"    the value where the key is missing
//	enum:"a,b"       the allowed values
//	min:"1"          the least number
//	secret:"true"    the value, and all below it, is kept out of the store; see secret.go for URLs and headers
//	secret:"false"   below a key from AddKind or AddKey, a name such as token_url does not make the value a secret
//	address:"fixed"  the value is the same for all messages, so a variable such as {key} in it is a mistake
//	destination:"true"
//	                 the value says where an outlet's messages go, and is shown in traces
//	doc:"..."        the description in the JSON Schema; within Tranche the field's comment serves
//
// A field At of type Position gets the mapping's place in the file, for error messages.
//
// # Plug-ins add keys
//
// This package knows no connector, format or job. Such a package declares its keys as a struct, adds them to a mapping
// with [Extend], and reads them back with [Keys.Of]. It checks them by implementing [Checker], and adds its name to an
// enum such as read.format with [AddChoice]. Its keys then have the same error messages, environment references and
// JSON Schema as all others. A plug-in's own struct is open to further plug-ins if it embeds [Plugins].
//
// In the JSON Schema a struct is defined under its Go name, or under the result of its method SchemaName() string.
package flow

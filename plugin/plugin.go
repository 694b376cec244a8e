// Package plugin lets a module of your own add a connector, a format, a codec or a kind of lookup to Tranche.
//
// A plug-in is a package that calls one of the Register functions in its init. Import it for that effect in a custom
// worker and starter, whose main functions call service.RunWorker and cli.RunStarter. Flows can then name it like any
// built-in one. The module in examples/custom-plugins does all this.
//
// # Settings
//
// A plug-in's keys in the flow file are the exported fields of a struct, with these tags:
//
//	yaml:"name"          the key's name; add ,required if it must be given, and ,short if a bare value sets it
//	default:"30s"        the value where the key is missing
//	enum:"a,b"           the allowed values
//	min:"1"              the least number
//	doc:"..."            the description in the JSON Schema that the custom starter's schema command prints
//	secret:"true"        the value is never stored
//	secret:"url"         a token in the URL's path or query is neither stored nor shown; a password in a URL never is
//	secret:"headers"     in a map, the values of names such as Authorization, Cookie and X-Api-Key are never stored
//	secret:"false"       the key's name does not make it a secret
//	destination:"true"   the value says where messages go, and is shown in traces
//
// A secret tag holds for all that is below its field, also in an embedded struct. Without one, a key is secret if its
// name contains password, passphrase, secret or token, and a map named headers counts as secret:"headers".
//
// A field is a string, a bool, an int, a time.Duration, a [Template], a [LocalPath], an encoding.TextUnmarshaler or
// another such struct, or a pointer to one, a slice of them, or a map of them by string. Tranche fills in references
// to the environment such as ${NAME}, and reports a wrong value or an unknown key with its file and line.
//
// The Register functions panic if a name is taken or a struct cannot be read, so such a mistake shows at the first start.
package plugin

import "example.com/tranche/internal/flow"

type (
	// Template is a setting that may hold variables such as {key}. Fill it with Expand and a message's Variables.
	Template = flow.Template
	// Variables are what a Template can say of a message.
	Variables = flow.Variables
	// LocalPath is a setting that names a file or folder. A relative one is made absolute from where the flow was submitted.
	LocalPath = flow.LocalPath
)

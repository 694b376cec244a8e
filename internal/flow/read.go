package flow

import (
	"fmt"
	"reflect"
	"strings"
)

// Read says how a document is cut into transactions and checked.
type Read struct {
	Plugins
	At Position
	// Format is the document's format.
	Format string `yaml:"format" default:"xml" enum:"xml"`
	// Transactions is the path of one transaction, or a list with a path for each kind. Without it the root element is the one transaction.
	Transactions []Code `yaml:"transaction"`
	// Ignore has the paths of elements that look like transactions, and are meant to be passed over.
	Ignore []Code `yaml:"ignore"`
	// Key is the path of the business key.
	Key Code `yaml:"key"`
	// Namespaces are prefixes for paths.
	Namespaces map[string]string `yaml:"namespaces"`
	// Identity is the path of the sender's own document id. A known id with other content is held.
	Identity Code `yaml:"identity"`
	// Schemas is the XSD file, relative to the flow, or a list of them, such as an envelope's and its payload's.
	Schemas []Code `yaml:"schema"`
	// Rules are conditions that a valid transaction meets.
	Rules []Rule `yaml:"rules"`
	// Parts cuts a transaction into parts that each carry its header.
	Parts *Parts `yaml:"parts"`
	// Expect holds a document that does not meet its own counts and totals.
	Expect Expect `yaml:"expect"`

	// RowsAreData is set by a job that writes the documents itself, so that no row in them is a summary of others.
	RowsAreData bool
}

// Spell writes a list of paths as one text.
func Spell(paths []Code) string {
	texts := make([]string, len(paths))
	for i, code := range paths {
		texts[i] = code.Text
	}
	return strings.Join(texts, ", ")
}

// Splitting is the same for two flows that cut a document into the same transactions, keys and parts.
func (r Read) Splitting() string {
	text := fmt.Sprintf("%q %q %q %q %q", r.Format, r.addedText("encoding"), Spell(r.Transactions), r.Key.Text, r.Namespaces)
	if r.Parts != nil {
		text += fmt.Sprintf(" %q %d", r.Parts.Line.Text, r.Parts.Size)
	}
	for _, e := range extensions {
		if e.mapping != reflect.TypeFor[Read]() {
			continue
		}
		if splitter, ok := r.of(e).Interface().(Splitter); ok {
			text += splitter.Splitting(&r)
		}
	}
	return text
}

// Splitter is implemented by a plug-in's keys of read, if they move the bounds of transactions.
type Splitter interface {
	// Splitting spells the settings that do so. Stored documents are compared by it, so it must stay empty for a flow
	// that does not use the plug-in.
	Splitting(read *Read) string
}

// addedText returns the text of a key that a plug-in has added to read, or "" if no plug-in has.
func (r *Read) addedText(name string) string {
	for _, k := range keysOf(reflect.TypeFor[Read]()) {
		if k.name == name && k.extension != nil {
			return r.of(k.extension).Elem().FieldByIndex(k.Index).String()
		}
	}
	return ""
}

// Rule is a condition that a valid transaction meets.
type Rule struct {
	At Position
	// Assert is an expression that must be true.
	Assert Code `yaml:"assert,required"`
	// Message explains a broken rule to the sender.
	Message string `yaml:"message"`
}

// Parts cuts a transaction into parts that each carry its header.
type Parts struct {
	At Position
	// Line is the path of one line, from the transaction.
	Line Code `yaml:"line,required"`
	// Size is the number of lines in a part.
	Size int `yaml:"size,required" min:"1"`
}

// Expect holds a document that does not meet its own counts and totals.
type Expect struct {
	At Position
	// Count is the stated number of transactions.
	Count *Operand `yaml:"count"`
	// In is the enclosing group that Count is stated for. Without it, the document.
	In Code `yaml:"in"`
	// Totals are stated sums.
	Totals []Total `yaml:"totals"`
	// OnMismatch holds the document, or only reports the mismatch.
	OnMismatch string `yaml:"on_mismatch" default:"hold" enum:"hold,report"`
	// MaxInvalid holds the document, before any send, if more transactions than this are invalid.
	MaxInvalid *Share `yaml:"max_invalid"`
}

// Total is a stated sum.
type Total struct {
	At Position
	// Of is the value to add up over every transaction, valid or not.
	Of Operand `yaml:"of,required"`
	// Equals is the stated sum.
	Equals Operand `yaml:"equals,required"`
	// In is the enclosing group that the sum is stated for. Without it, the document.
	In Code `yaml:"in"`
	// Message explains a mismatch to the sender, before the figures.
	Message string `yaml:"message"`
}

// Operand is a path or an expression.
type Operand struct {
	At Position
	// Path selects the value.
	Path Code `yaml:"path,short"`
	// Expr computes the value.
	Expr Code `yaml:"expr"`
}

// Lookup is a source of values by key. Each kind of lookup adds the key that selects it, such as file.
type Lookup struct {
	Plugins
	At   Position
	Name string `yaml:",key"`
	// Key is the column or path that is looked up.
	Key Code `yaml:"key"`
	// Value is the column or path that is returned.
	Value Code `yaml:"value"`

	// AsksService means that neither the flow nor the document determines the answers.
	AsksService bool
}

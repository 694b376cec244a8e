package xml

import (
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/path"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow/suggest"
	"example.com/tranche/internal/format/xml/xsd"
)

const listedNames = 12

var (
	instanceSpace      = record.Intern("http://www.w3.org/2001/XMLSchema-instance")
	instanceAttributes = []string{"type", "nil", "schemaLocation", "noNamespaceSchemaLocation"}
)

// CheckPath refuses steps from the document's top that the schema rules out.
func (c *Compiled) CheckPath(steps []path.Step) error {
	if c.schema == nil {
		return nil
	}
	found := c.follow(steps)
	if found.lack != "" && !found.open {
		return fmt.Errorf("%s can never match: %s", &path.Path{Absolute: true, Steps: steps}, found.lack)
	}
	return nil
}

// Declares reports whether the schema declares every name on the way of steps from the document's top.
func (c *Compiled) Declares(steps []path.Step) bool {
	return c.schema != nil && c.follow(steps).lack == ""
}

// declarations is what a schema says of a path.
type declarations struct {
	// elements are those that the path can select.
	elements []*xsd.Element
	// lack names the first step that the schema does not declare, or is empty.
	lack string
	// open says that a wildcard on the way lets in names that are not declared.
	open bool
}

// follow finds the declarations of steps from the document's top.
func (c *Compiled) follow(steps []path.Step) declarations {
	found := declarations{elements: []*xsd.Element{nil}}
	for i, step := range steps {
		var names []record.QName
		var matches []*xsd.Element
		for _, holder := range found.elements {
			if step.Attribute {
				found.open = found.open || holder != nil && holder.AnyAttribute()
				names = append(names, attributesOf(holder)...)
				continue
			}
			children := c.declared(holder)
			if holder != nil && holder.AnyChild() {
				found.open = true
				children = append(children, c.declared(nil)...)
			}
			for _, child := range children {
				names = append(names, child.Name)
				if step.Matches(child.Name) && !slices.Contains(matches, child.Element) {
					matches = append(matches, child.Element)
				}
			}
		}
		found.elements = matches
		if !slices.ContainsFunc(names, step.Matches) {
			found.lack = lack(steps[:i], step, names)
			break
		}
	}
	return found
}

// namesIn returns the names that the schema allows directly in the elements at steps from the document's top.
func (c *Compiled) namesIn(steps []path.Step) (names []string) {
	if c.schema == nil {
		return nil
	}
	for _, element := range c.follow(steps).elements {
		for _, child := range element.Children() {
			names = append(names, child.Name.Local.Value())
		}
		for _, attribute := range element.Attributes() {
			names = append(names, attribute.Name.Local.Value())
		}
	}
	return names
}

func attributesOf(e *xsd.Element) (names []record.QName) {
	if e == nil {
		return nil
	}
	for _, a := range e.Attributes() {
		names = append(names, a.Name)
	}
	for _, local := range instanceAttributes {
		names = append(names, record.QName{Space: instanceSpace, Local: record.Intern(local)})
	}
	return names
}

// lack says that the schema has none of a step's name where the steps before it lead, and what it has instead.
func lack(before []path.Step, step path.Step, names []record.QName) string {
	kind := "element"
	place := "as a root"
	if step.Attribute {
		kind = "attribute"
	}
	if len(before) > 0 {
		place = "in " + before[len(before)-1].Name
	}
	message := "the schema has no " + kind + " " + step.Name + " " + place
	var locals []string
	for _, name := range names {
		if name.Local == step.Local {
			return message + "; there it is in the namespace \"" + name.Space.Value() + "\""
		}
		local := name.Local.Value()
		if name.Space != instanceSpace && !slices.Contains(locals, local) {
			locals = append(locals, local)
		}
	}
	hint := suggest.Hint(step.Name[strings.IndexByte(step.Name, ':')+1:], locals)
	if hint != "" || locals == nil {
		return message + hint
	}
	return message + "; it has " + suggest.List(locals, listedNames)
}

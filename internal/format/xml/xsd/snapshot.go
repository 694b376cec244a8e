package xsd

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/format/xml/xmlscan"
)

const snapshotVersion = 1

// snapshot is a validator's state. It is stored in the checkpoints of an index, so its JSON names must stay.
type snapshot struct {
	Version   int               `json:"version"`
	Schema    [3]int            `json:"schema"`
	Begin     DeclID            `json:"begin"`
	Ignored   int               `json:"ignored,omitempty"`
	Open      []savedFrame      `json:"open,omitempty"`
	Problems  []problem.Problem `json:"problems,omitempty"`
	Unchecked []string          `json:"unchecked,omitempty"`
	Identity  identity          `json:"identity"`
}

type savedFrame struct {
	Name      savedName    `json:"name"`
	Raw       string       `json:"raw"`
	Decl      DeclID       `json:"decl"`
	Type      int          `json:"type"`
	Cursor    []int        `json:"cursor,omitempty"`
	Children  []savedTally `json:"children,omitempty"`
	Nilled    bool         `json:"nilled,omitempty"`
	TextFault bool         `json:"textFault,omitempty"`
	Recovery  *recovery    `json:"recovery,omitempty"`
}

type savedName [2]string

type savedTally struct {
	Name savedName `json:"name"`
	N    int64     `json:"n"`
}

func saveName(name xmlscan.QName) savedName { return savedName{name.Space.Value(), name.Local.Value()} }

// shape counts the schema's components, as a cheap check that a snapshot belongs to it.
func (s *Schema) shape() [3]int {
	return [3]int{len(s.elementsByID), len(s.typesByID), len(s.constraintsByID)}
}

// Snapshot returns the validator's state between two events as JSON. It can quote the document, so it belongs in the
// store.
func (v *Validator) Snapshot() (json.RawMessage, error) {
	saved := snapshot{
		Version: snapshotVersion, Schema: v.schema.shape(), Begin: v.begin, Ignored: v.ignored,
		Problems: v.problems, Unchecked: v.unchecked, Identity: v.identity,
	}
	for i := range v.frames[:v.depth] {
		saved.Open = append(saved.Open, v.frames[i].save())
	}
	return json.Marshal(saved)
}

func (f *frame) save() savedFrame {
	saved := savedFrame{
		Name: saveName(f.name.QName), Raw: f.name.Raw, Decl: f.decl.id, Type: f.typ.id,
		Nilled: f.nilled, TextFault: f.textFault, Recovery: f.recovery,
	}
	if f.typ.model != nil {
		saved.Cursor = f.cursor.Save()
		for name := range f.typ.model.Slots {
			n := f.counted(name)
			if n > 0 {
				saved.Children = append(saved.Children, savedTally{saveName(name), n})
			}
		}
		slices.SortFunc(saved.Children, func(a, b savedTally) int { return slices.CompareFunc(a.Name[:], b.Name[:], strings.Compare) })
	}
	for _, t := range f.others {
		saved.Children = append(saved.Children, savedTally{saveName(t.name), t.n})
	}
	return saved
}

var errForeignSnapshot = errors.New("the validator's snapshot was made with another schema or version")

// Restore continues from a snapshot that was made with the same schema.
func (v *Validator) Restore(data json.RawMessage) error {
	var saved snapshot
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("reading the validator's snapshot: %w", err)
	}
	if saved.Version != snapshotVersion || saved.Schema != v.schema.shape() {
		return errForeignSnapshot
	}
	v.Reset(saved.Begin)
	v.ignored = saved.Ignored
	v.problems = saved.Problems
	v.unchecked = saved.Unchecked
	v.identity = saved.Identity
	for _, open := range saved.Open {
		f := v.push(&xmlscan.Name{QName: qname(open.Name[0], open.Name[1]), Raw: open.Raw}, v.schema.elementsByID[open.Decl])
		f.typ = v.schema.typesByID[open.Type]
		f.nilled = open.Nilled
		f.textFault = open.TextFault
		f.recovery = open.Recovery
		if f.typ.model != nil {
			v.openContent(f)
			if !f.cursor.Load(open.Cursor) {
				return errForeignSnapshot
			}
		}
		for _, child := range open.Children {
			name := qname(child.Name[0], child.Name[1])
			if slot, ok := f.slot(name); ok {
				f.seen[slot] = tally{f.serial, child.N}
			} else {
				f.others = append(f.others, otherTally{name, child.N})
			}
		}
	}
	return nil
}

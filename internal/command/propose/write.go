package propose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/tranche/internal/format/xml"
)

// SchemaFile is the JSON Schema that a proposed flow expects beside it.
const SchemaFile = "flow.schema.json"

const (
	partSize = 500
	// fewToTrust is the number of transactions below which an equal value may well be chance.
	fewToTrust = 10
)

// draft is a proposal being written.
type draft struct {
	*plan
	writer
	findings []Finding
	// keyed says that every transaction of the sample has a key, and one that is fit to name its file.
	keyed bool
}

func (p *plan) write() *Proposal {
	d := &draft{plan: p}
	d.line(0, "# yaml-language-server: $schema="+SchemaFile)
	d.comment(0, "Proposed by starter init from the structure of a sample. To see what it would send: starter try FLOW FILE")
	d.line(0, "name: "+scalar(p.Name))
	d.line(0, "\nread:")
	var fields writer
	d.writeRead()
	d.writeMap(&fields) // which may need further namespaces
	for i, space := range p.namespaces {
		if i == 0 {
			d.line(1, "namespaces:")
		}
		d.line(2, fmt.Sprintf("ns%d: %s", i+1, strconv.Quote(space)))
	}
	d.WriteString(fields.String())
	d.writeTargets()
	return &Proposal{Flow: d.String(), Findings: d.findings}
}

// choose writes a key, with comments on its meaning and on the other candidates, and adds the finding.
func (d *draft) choose(indent int, key, value, meaning string, f Finding) {
	d.comment(indent, meaning)
	for _, other := range f.Others {
		d.comment(indent, "  or "+other)
	}
	d.line(indent, key+": "+scalar(value))
	d.findings = append(d.findings, f)
}

func (d *draft) paths(from *kind, kinds []*kind) (paths []string) {
	for _, k := range kinds[:min(len(kinds), maxOthers)] {
		paths = append(paths, d.path(from, k))
	}
	return paths
}

func (d *draft) note(topic, choice string) {
	d.findings = append(d.findings, Finding{Topic: topic, Choice: choice})
}

func (d *draft) writeRead() {
	d.note("Format", d.format())
	if d.flat == nil {
		d.line(1, "format: "+xml.Name)
	} else {
		d.flat.write(&d.writer)
		d.findings = append(d.findings, d.flat.findings...)
	}
	if d.Encoding != "" {
		d.line(1, "encoding: "+scalar(d.Encoding))
	}
	d.writeTransaction()
	d.writeIgnore()
	d.writeKey()
	d.writeIdentity()
	if len(d.SchemaPaths) > 0 {
		d.comment(1, "A transaction that breaks the schema is invalid, and the others are still sent.")
		d.list(1, "schema", d.SchemaPaths)
	}
	d.writeParts()
	d.writeCount()
}

func (d *draft) writeTransaction() {
	t := d.transaction
	switch {
	case d.groupBy != nil:
		column := d.path(t, d.groupBy)
		d.choose(1, "group_by", column, "Consecutive rows with one value here are one transaction, and the value is its key.",
			Finding{Topic: "Transaction", Choice: fmt.Sprintf("consecutive rows with one %s (%d)", column, d.groupBy.changes)})
	case d.flat != nil:
		for _, k := range d.kinds {
			d.note("Transaction", fmt.Sprintf("each %s record (%d)", k.local(), k.count))
		}
	default:
		others := d.otherTransactions()
		d.comment(1, "What is checked, sent and accounted for on its own.")
		for _, other := range others {
			d.comment(1, "  or "+other)
		}
		d.list(1, "transaction", d.transactionPaths())
		for _, k := range d.kinds {
			d.note("Transaction", d.counted(k))
		}
		d.findings[len(d.findings)-1].Others = others
	}
}

func (d *draft) counted(k *kind) string {
	if k.count == 0 {
		return d.plainPath(k) + " (none in the sample, but the schema allows it)"
	}
	return fmt.Sprintf("%s (%d)", d.plainPath(k), k.count)
}

// writeIgnore writes read.ignore, and notes all else that is in no message.
func (d *draft) writeIgnore() {
	var paths []string
	for _, k := range d.masterData {
		paths = append(paths, d.path(d.top, k))
		d.note("Not sent", d.counted(k)+": master data; read it with a lookup, or move it from read.ignore to read.transaction")
	}
	if paths != nil {
		d.comment(1, "Master data that transactions refer to, which is not sent. Read it with a lookup, or move it to transaction.")
	}
	lookalikes := d.lookalikes(d.top)
	if d.flat == nil && lookalikes != nil {
		d.comment(1, "What only looks like a transaction, and goes into each message as part of a header.")
		for _, k := range lookalikes {
			paths = append(paths, d.path(d.top, k))
		}
	}
	if paths != nil {
		d.list(1, "ignore", paths)
	}
	for _, what := range d.unsent {
		d.comment(1, "Not sent: "+what)
		d.note("Not sent", what)
	}
}

func (d *draft) writeKey() {
	keys := slices.DeleteFunc(d.transaction.keys(), func(k *kind) bool { return !d.reaches(d.transaction, k) || d.lines != nil && d.lines.holds(k) })
	slices.SortStableFunc(keys, func(a, b *kind) int { return oneIf(d.inEveryKind(b)) - oneIf(d.inEveryKind(a)) })
	switch {
	case d.groupBy != nil:
		d.keyed = true
	case len(keys) == 0:
		d.comment(1, "No value differs in every transaction. A business key need not, and lets starter trace find one:")
		d.comment(1, "key: PATH")
		d.note("Key", "none found")
	default:
		d.keyed = d.inEveryKind(keys[0]) && keys[0].digits && !keys[0].spaced
		path := d.path(d.transaction, keys[0])
		d.choose(1, "key", path, "The business key, for starter trace and for file names.", Finding{"Key", path, d.paths(d.transaction, keys[1:])})
	}
}

// inEveryKind reports whether each kind of transaction in the sample has a value where the main one has v.
func (d *draft) inEveryKind(v *kind) bool {
	for _, k := range d.kinds {
		if k.count == 0 {
			continue
		}
		for _, step := range route(d.transaction, v) {
			k = k.byName[step.key()]
			if k == nil {
				return false
			}
		}
	}
	return true
}

func (d *draft) writeIdentity() {
	candidates, likely := d.identities()
	paths := d.paths(d.top, candidates)
	if likely {
		meaning := "The sender's id for the document: a known id with other content is held. Remove this if the value is not new in each document."
		d.choose(1, "identity", paths[0], meaning, Finding{"Identity", paths[0], paths[1:]})
		return
	}
	d.comment(1, "If the sender gives each document an id, this holds a known id with other content:")
	d.comment(1, "identity: "+append(paths, "PATH")[0])
	d.findings = append(d.findings, Finding{"Identity", "none found", paths})
}

func (d *draft) writeParts() {
	line := "lines"
	others := []string(nil)
	if d.lines != nil {
		line = d.path(d.transaction, d.lines)
		otherLists := slices.DeleteFunc(d.transaction.lists(), func(k *kind) bool { return k == d.lines })
		others = d.paths(d.transaction, otherLists)
	}
	switch {
	case d.Kind == Parts:
		d.line(1, "parts:")
		d.choose(2, "line", line, "A part is the transaction with only some of its lines, so a transaction can have any size.", Finding{"Line", line, others})
		d.line(2, "size: "+strconv.Itoa(partSize))
	case d.lines != nil:
		d.comment(1, "For transactions with very many lines:")
		d.comment(1, fmt.Sprintf("parts: {line: %s, size: %d}", scalar(line), partSize))
		d.findings = append(d.findings, Finding{"Line", line + " (for read.parts, should transactions grow large)", others})
	}
}

// countPaths returns the path of a stated count, and of its group unless that is the whole document.
func (d *draft) countPaths(s statedCount) (count, in string) {
	if s.in == d.top || d.flat == nil && s.in.depth() == 1 || d.flat == nil && s.in.depth() == 2 && s.in.count == 1 && len(s.in.parent.children) == 1 && !s.in.mayRepeat {
		return d.path(d.top, s.value), ""
	}
	return d.path(s.in, s.value), d.path(d.top, s.in)
}

func (d *draft) writeCount() {
	total := d.transactionCount()
	found := slices.DeleteFunc(d.transaction.valuesStating(total), func(s statedCount) bool {
		inTransaction := slices.ContainsFunc(d.kinds, func(k *kind) bool { return k.holds(s.value) })
		coversAll := !slices.ContainsFunc(d.kinds, func(k *kind) bool { return k.count > 0 && !s.in.holds(k) })
		return inTransaction || !coversAll || !d.reaches(d.top, s.value) || idSuffix.MatchString(s.value.local())
	})
	if len(found) == 0 || total < 2 || d.groupBy != nil {
		d.comment(1, "If documents state how many transactions they have, this holds one that has fewer or more:")
		d.comment(1, "expect: {count: PATH}")
		d.findings = append(d.findings, Finding{Topic: "Count", Choice: "none found: no value equals the number of transactions"})
		return
	}
	finding := Finding{Topic: "Count", Choice: d.path(d.top, found[0].value)}
	for _, other := range found[1:min(len(found), 1+maxOthers)] {
		finding.Others = append(finding.Others, d.path(d.top, other.value))
	}
	meaning := "This equals the number of transactions in the sample. A document where it does not is held."
	if total < fewToTrust {
		meaning += " With so few, it may be chance."
		finding.Choice += " (with so few transactions it may be chance)"
	}
	count, in := d.countPaths(found[0])
	s := found[0]
	if total < fewToTrust && s.in.count == 1 && s.in.depth() > 1 && s.value.parent == s.in && !slices.ContainsFunc(s.in.children, (*kind).isAmount) {
		// A value of a group that stands beside no sum is as likely a sequence number. As a count it would hold good
		// documents, so it is only suggested.
		d.comment(1, "If this states how many transactions a group has, it holds a document that has fewer or more:")
		d.comment(1, fmt.Sprintf("expect: {count: %s, in: %s}", scalar(d.path(s.in, s.value)), scalar(d.path(d.top, s.in))))
		d.findings = append(d.findings, Finding{"Count", "none found", []string{d.path(d.top, s.value)}})
		return
	}
	d.line(1, "expect:")
	d.choose(2, "count", count, meaning, finding)
	if in != "" {
		d.line(2, "in: "+scalar(in))
	}
}

func (d *draft) writeTargets() {
	d.line(0, "\ntargets:\n  out:")
	d.comment(2, `For a web service, in place of dir: http: {url: "${API_URL}/items/{key}", method: PUT}`)
	d.line(2, `dir: "${OUT:-out}"`)
	var about string
	var keys []string
	switch d.Kind {
	case Parts:
		about = "a file for each part"
		keys = []string{"per: part             # transaction joins the parts again", "format: json"}
	case Batch:
		about = "one file for each document"
		keys = []string{"per: document         # max: N limits the transactions in one file", "format: jsonl"}
	default:
		about = "a file for each transaction"
		keys = []string{"per: transaction      # document joins them in one file", "format: json"}
		if d.keyed {
			keys = append(keys, `name: "{key}.json"`)
		}
	}
	d.line(2, strings.Join(keys, "\n    "))
	d.line(0, "\n# A report on each document, and invalid transactions in a form that can be corrected and submitted again:")
	d.line(0, "# acknowledge: {dir: reports, format: html}\n# rejects: {dir: rejects}")
	d.findings = append(d.findings, Finding{"Kind", d.Kind + ": " + about, nil})
}

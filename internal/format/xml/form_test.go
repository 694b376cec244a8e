package xml_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const orderSchema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="all"><xs:complexType><xs:sequence><xs:element ref="order" maxOccurs="unbounded"/></xs:sequence>
	<xs:attribute name="total"/></xs:complexType></xs:element>
<xs:element name="order"><xs:complexType><xs:sequence>
	<xs:element name="head"><xs:complexType><xs:sequence>
		<xs:element name="id" type="xs:token"/>
		<xs:element name="day" type="xs:date" minOccurs="0" nillable="true"/>
		<xs:element name="kind" type="xs:QName" minOccurs="0"/>
		<xs:element name="version" type="xs:int" fixed="1" minOccurs="0"/>
	</xs:sequence></xs:complexType></xs:element>
	<xs:element name="line" maxOccurs="4"><xs:complexType><xs:sequence>
		<xs:element name="amount"><xs:complexType><xs:simpleContent><xs:extension base="xs:decimal">
			<xs:attribute name="unit" type="xs:NCName" use="required"/>
		</xs:extension></xs:simpleContent></xs:complexType></xs:element>
		<xs:element name="note" minOccurs="0"><xs:complexType mixed="true"><xs:sequence>
			<xs:any processContents="skip" minOccurs="0"/>
		</xs:sequence></xs:complexType></xs:element>
	</xs:sequence></xs:complexType></xs:element>
	<xs:element name="foot"><xs:complexType><xs:sequence><xs:element name="total" type="xs:decimal"/></xs:sequence></xs:complexType></xs:element>
</xs:sequence><xs:attribute name="rank" type="xs:int"/></xs:complexType></xs:element></xs:schema>`

// orders writes orders that are much alike. Now and then a value is odd, or an element is missing or repeated.
type orders struct {
	*rand.Rand
	gap string
	// oddness is how many of a thousand choices are odd.
	oddness int
}

var oddValues = []string{"", " ", "x y", " 7 ", "&#49;", "1\r\n", "é&amp;", "<![CDATA[1]]>", "1<!-- -->2", "q:a", "<b/>"}

func (o orders) value(usual string) string {
	if o.IntN(1000) < o.oddness {
		return oddValues[o.IntN(len(oddValues))]
	}
	return usual
}

func (o orders) attribute(name, usual string) string {
	return fmt.Sprintf(` %s="%s"`, name, strings.ReplaceAll(o.value(usual), "<", "&lt;"))
}

func (o orders) element(name, attributes, content string) string {
	text := o.value(o.gap) + "<" + name + attributes + ">" + content + "</" + name + ">"
	if o.IntN(1000) < o.oddness {
		return strings.Repeat(text, 2*o.IntN(2))
	}
	return text
}

func (o orders) leaf(name, usual string) string { return o.element(name, "", o.value(usual)) }

func (o orders) perhaps(oneIn int, text string) string {
	if o.IntN(oneIn) == 0 {
		return text
	}
	return ""
}

func (o orders) order() string {
	content := o.element("head", "", o.leaf("id", fmt.Sprint(o.Uint32()))+
		o.perhaps(2, o.element("day", o.perhaps(20, o.attribute("xsi:nil", "false")), o.value("2026-02-28")))+
		o.perhaps(4, o.leaf("kind", "xsi:a"))+o.perhaps(9, o.leaf("version", "1")))
	for range 1 + o.IntN(4) {
		amount := o.element("amount", o.attribute("unit", "kg"), o.value(fmt.Sprint(o.IntN(999), ".50")))
		content += o.element("line", "", amount+o.perhaps(3, o.element("note", "", o.value("see ")+o.leaf("b", "this")+o.value("."))))
	}
	content += o.element("foot", "", o.leaf("total", fmt.Sprint(o.IntN(999))))
	return o.gap + "<order" + o.attribute("rank", "1") + o.perhaps(30, ` xmlns:q="u"`) + ">" + content + o.gap + "</order>"
}

func (o orders) document(count int) string {
	var text strings.Builder
	for range count {
		text.WriteString(o.order())
	}
	return `<all total="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">` + text.String() + "</all>"
}

const (
	// treeMap needs a tree for its copy. The other maps can be written from cells.
	treeMap = `map: {id: head/id, day: head/day, rank: "@rank", lines: {each: line, fields: {amount: {path: amount, as: decimal}, ` +
		`unit: amount/@unit, note: {copy: note}}}}`
	nestedMap = `map: {id: {path: head/id, required: true}, day: {path: head/day, default: none}, rank: {path: "@rank", as: integer}, all: ../@total, ` +
		`more: {fields: {kind: head/kind, one: {const: 1}}}, amounts: {each: line/amount, fields: {is: ., unit: "@unit", of: /all/@total}}, ` +
		`lines: {each: line, required: true, fields: {amount: {path: amount, scale: 1}, notes: {each: note, fields: {b: b}}}}}`
	computedMap = `map: {id: {expr: 'kind + key + upper(value("head/kind"))'}, rest: {expr: 'total("line/amount") - decimal("foot/total")', scale: 1}, ` +
		`lines: {each: line, fields: {share: {expr: '(decimal("amount") ?? 0) / decimal("/all/@total")'}, noted: {expr: 'value("note/b") != nil'}}}}`
	// flatMap reads values that often stand twice, or have children.
	flatMap = `map: {day: head/day, amount: line/amount, note: line/note}`
	leafMap = `map: {id: head/id, day: head/day, total: {path: foot/total, as: decimal}}`

	toJSON = "targets: {out: {dir: {path: out}, format: json}}"
	toTwo  = "targets: {out: {dir: {path: out}, format: csv}, other: {dir: {path: other}, format: xml}}"
)

// doctype makes a document be read without forms.
const doctype = `<!DOCTYPE all [<!ENTITY unused "">]>`

func requireSameTagByTag(t *testing.T, o orders) {
	document := o.document(400)
	for _, schema := range []string{"", ", schema: orders.xsd"} {
		for _, job := range []struct{ read, fields, targets string }{
			{", key: head/id, expect: {totals: [{of: foot/total, equals: /all/@total}]}", treeMap, toJSON},
			{`, key: "line[2]/amount/@unit", expect: {totals: [{of: line/amount, equals: /all/@total}]}`, "", toJSON},
			{", parts: {line: line, size: 2}", treeMap, toJSON},
			{", key: head/id", nestedMap, toJSON},
			{`, key: "@rank"`, computedMap, toJSON},
			{"", flatMap, toJSON},
			{", key: line/amount/@unit", leafMap, toTwo},
		} {
			flow := "read: {transaction: /all/order" + job.read + schema + "}\n" + job.fields + "\n" + job.targets
			compiled := compile(t, flow, "orders.xsd", orderSchema)
			want := compiled.Run(doctype + document)
			got := compile(t, flow, "orders.xsd", orderSchema).Run(document)
			require.Equal(t, want.Summary, got.Summary, flow)
			require.Equal(t, want.Keys, got.Keys, flow)
			require.Equal(t, want.Problems, got.Problems, flow)
			for target := range compiled.Flow.Targets {
				require.Equal(t, want.Messages(target), got.Messages(target), flow)
			}
		}
	}
}

func FuzzFormsChangeNoResult(f *testing.F) {
	for seed, oddness := range []uint8{0, 2, 5, 10, 20, 60} {
		f.Add(uint64(seed), oddness)
	}
	f.Fuzz(func(t *testing.T, seed uint64, oddness uint8) {
		gaps := []string{"", "\n  ", "\r\n\t"}
		requireSameTagByTag(t, orders{rand.New(rand.NewPCG(seed, 0)), gaps[seed%3], int(oddness)})
	})
}

// A rare oddity is never learnt, so these are in every transaction.
func TestAKeyOrAmountThatIsNotOneTextIsTheSameInAForm(t *testing.T) {
	const flow = "read: {transaction: /all/t, key: k, expect: {totals: [{of: a, equals: /all/@total}]}}\nmap: {k: k, a: a}\n" + toJSON
	for _, odd := range []string{"1<b/>2", "<b>1</b>", "1<b>2</b>", "", " ", "</NAME><NAME>1"} {
		for _, name := range []string{"k", "a"} {
			content := strings.ReplaceAll(odd, "NAME", name)
			transaction := strings.Replace("<t><k>3</k><a>3</a></t>", "<"+name+">3", "<"+name+">"+content, 1)
			document := `<all total="1">` + strings.Repeat(transaction, 300) + "</all>"
			want := compile(t, flow).Run(doctype + document)
			got := compile(t, flow).Run(document)
			require.Equal(t, want.Summary, got.Summary, transaction)
			require.Equal(t, want.Keys, got.Keys, transaction)
			require.Equal(t, want.Problems, got.Problems, transaction)
			require.Equal(t, want.Messages(0), got.Messages(0), transaction)
		}
	}
}

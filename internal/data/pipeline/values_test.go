package pipeline_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// writing is a flow with one target for the whole document.
func writing(read, top, target string) string {
	return "read: {" + read + "}\n" + top + "\ntargets: {out: {dir: out, per: document, " + target + "}}"
}

func TestAListWithoutItemsGetsOneRow(t *testing.T) {
	const (
		input    = `<b><t><id>A</id><ds c="x"><d><n>1</n><v><r>7</r></v></d><d><n>2</n></d></ds></t><t><id>B</id><ds c="y"/></t><t><id>C</id></t></b>`
		emptyRow = "\nds/d/v has no items, so target out would get an empty row; " +
			"leave such transactions out with when, or give the target a map that reads ../ for them"
		required = "\nn is required, and n is missing or empty (the list ds/d has no items, and gets one row all the same; " +
			"give the field a default, or leave such transactions out with when)"
		nested = "map: {id: id, ds: {each: ds/d, fields: {n: n, vs: {each: v, fields: {r: r, of: ../../../id}}}}}"
	)
	for _, c := range []struct{ top, target, want string }{
		{"", "format: csv, rows: ds/d, map: {id: ../../id, c: ../@c, n: n}, trailer: {rows: {expr: rows}}", "id,c,n\nA,x,1\nA,x,2\nB,y,\nC,,\n4"},
		{nested, "format: csv, rows: ds/vs", "id,n,r,of\nA,1,7,A\nA,2,,A\nB,,,B\nC,,,C"},
		{nested, "format: csv, rows: ds, map: {id: id, up: ../id, n: {path: n, default: none}}", "id,up,n\nA,A,1\nA,A,2\nB,B,none\nC,C,none"},
		{"", "format: jsonl, rows: ds/d/v", `{"r":"7"}` + strings.Repeat(emptyRow, 2)},
		{"", "format: csv, rows: ds/d/v", "r\n7" + strings.Repeat(emptyRow, 2)},
		{"", "format: csv, rows: ds/d/v, map: {id: ../../../id, n: ../n, r: r}", "id,n,r\nA,1,7\nA,2,\nB,,\nC,,"},
		{"map: {id: id, vs: {each: ds/d/v, fields: {n: ../n, r: r}}}", "format: csv, rows: vs", "id,n,r\nA,1,7\nA,2,\nB,,\nC,,"},
		{"", "format: csv, rows: '*/d', map: {id: ../../id, n: n}", "id,n\nA,1\nA,2\nB,\nC,"},
		{"", "format: csv, rows: ds/d, map: {n: {path: n, required: true}}", "n\n1\n2" + strings.Repeat(required, 2)},
	} {
		require.Equal(t, c.want, compile(t, writing("transaction: /b/t", c.top, c.target)).Run(input).Outcome(), c.target)
	}
	r := compile(t, writing("format: jsonl", "", "format: csv, rows: l, map: {id: ../id, n: n}")).
		Run(`{"id":1,"l":[]}` + "\n" + `{"id":2,"l":[null,null]}` + "\n" + `{"id":3,"l":null}` + "\n" + `{"id":4,"l":[null,{"n":5}]}` + "\n")
	require.Equal(t, "id,n\n1,\n2,\n3,\n4,5", r.Outcome())
}

func TestEmptyListsOfRowsInParts(t *testing.T) {
	c := &chance{Rand: rand.New(rand.NewPCG(5, 6))}
	for range 25 {
		input := "<b>"
		for id := range 3 {
			input += fmt.Sprintf("<t><id>%d</id>", id)
			for group := range c.IntN(3) {
				input += fmt.Sprintf(`<g c="%d">`, group)
				for range c.IntN(4) {
					input += c.pick("<l/>", "<l/>", `<l k="1"><v>7</v></l>`)
				}
				input += "</g>"
			}
			input += "</t>"
		}
		input += "</b>"
		for _, flow := range [][2]string{
			{"", "rows: g/l, map: {id: ../../id, v: v}"},
			{"", "rows: g/l/v, map: {id: ../../../id, v: .}"},
			{"map: {id: id, gs: {each: g, fields: {c: '@c', ls: {each: 'l[@k]', fields: {v: v}}}}}", "rows: gs/ls"},
			{"map: {id: id, ls: {each: g/l, fields: {k: '@k'}}}", `rows: "ls[k='1']", map: {id: id, k: k}`},
		} {
			target := "format: csv, trailer: {rows: {expr: rows}}, " + flow[1]
			want := compile(t, writing("transaction: /b/t", flow[0], target)).Run(input).Outcome()
			got := compile(t, writing("transaction: /b/t, parts: {line: g/l, size: 1}", flow[0], target)).Run(input).Outcome()
			require.Equal(t, want, got, "%v\n%s", flow, input)
		}
	}
}

func TestUnmappedValuesStayApart(t *testing.T) {
	for _, c := range []struct{ format, content, want string }{
		{"jsonl", `<p>Do <em k="1">not</em> <a>ship</a>!</p>`, `{"p":{"em":{"@k":"1","#span":[3,6]},"a":{"#span":[7,11]},"#text":"Do not ship!"}}`},
		{"jsonl", `<Id>7</Id><Net>100</Net><Vat>19</Vat> see note`, `{"Id":"7","Net":"100","Vat":"19","#text":" see note"}`},
		{"csv", `<Id>7</Id><Net>100</Net><Vat>19</Vat> see note`, "t,Id,Net,Vat\n see note,7,100,19"},
		{"jsonl", `see <Net>100</Net><Vat>19</Vat> note`, `{"#text":"see  note","Net":"100","Vat":"19"}`},
		{"jsonl", "\n\u00a0<Id>1</Id>\n\u00a0<Amt>2</Amt>", "{\"#text\":\"\\n\u00a0\\n\u00a0\",\"Id\":\"1\",\"Amt\":\"2\"}"},
		{"jsonl", "a\n<Id>1</Id>,\n<Amt>2</Amt>;", `{"#text":"a\n,\n;","Id":"1","Amt":"2"}`},
		{"jsonl", `see <Net>100</Net> <Vat>19</Vat> note`, `{"Net":"100","Vat":"19","#text":"see 100 19 note"}`},
		{"jsonl", `<Qty>5 <Unit>kg</Unit></Qty>`, `{"Qty":{"#text":"5 ","Unit":"kg"}}`},
		{"jsonl", `<Q>5<U>0</U>6</Q>`, `{"Q":{"#text":"5\n6","U":"0"}}`},
		{"jsonl", `<A>St 1<br/>2nd <b>floor</b></A>`, `{"A":{"br":{"#span":[4,4]},"b":{"#span":[9,14]},"#text":"St 1\n2nd floor"}}`},
		{"csv", `<p>Pay <Amt>5</Amt> now</p>`, "p,p.Amt\nPay 5 now,5"},
		{"jsonl", `<p><b>É<i>a</i></b>は<b/></p><n>1</n>`, `{"p":{"b":[{"i":{"#span":[1,2]},"#span":[0,2]},{"#span":[3,3]}],"#text":"Éaは"},"n":"1"}`},
		{"jsonl", `<Qty k="1">5<Unit>kg</Unit></Qty>`, `{"Qty":{"@k":"1","#text":"5","Unit":"kg"}}`},
		{"jsonl", "\n <a>1</a>;\n <b>2</b>\n", `{"a":"1","#text":"\n ;\n \n","b":"2"}`},
		{"csv", `<Qty>5<Unit>kg</Unit></Qty>`, "Qty,Qty.Unit\n5,kg"},
		{"csv", `<p>Do <em k="1">not</em> <em>ship</em>!</p>`, "p,p.em.@k\nDo not ship!,1"},
		{"jsonl", `<x:a>1</x:a><y:b>2</y:b>`, `{"a":"1","b":"2"}`},
		{"jsonl", `<x:a>1</x:a><y:a>2</y:a><x2:a>3</x2:a><a>4</a><y:b/>`, `{"x:a":["1","3"],"y:a":"2","a":"4","b":""}`},
		{"jsonl", `<x:a>1</x:a><x2:a>2</x2:a>`, `{"a":["1","2"]}`},
		{"jsonl", `<a xmlns="urn:1">1</a><a xmlns="urn:2">2</a><a>3</a>`, `{"{urn:1}a":"1","{urn:2}a":"2","a":"3"}`},
		{"jsonl", `<a x:k="1" y:k="2" k="3"/>`, `{"a":{"@x:k":"1","@y:k":"2","@k":"3"}}`},
		{"csv", `<x:a x:k="3" y:k="4">1</x:a><y:a y:k="5">2</y:a>`, "x:a,x:a.@x:k,x:a.@y:k,y:a,y:a.@k\n1,3,4,2,5"},
		{"csv", `<a.b>1</a.b><a><b>2</b></a>`, "the record has a list at a.b, or two names that both give this column; give the target rows or a map"},
	} {
		input := `<b xmlns:x="urn:x" xmlns:x2="urn:x" xmlns:y="urn:y"><t>` + c.content + "</t></b>"
		require.Equal(t, c.want, compile(t, writing("transaction: /b/t", "", "format: "+c.format)).Run(input).Outcome(), c.content)
	}
	copied := compile(t, writing("transaction: /b/t", "map: {c: {copy: p}}", "format: xml")).Run("<b><t><p>a <b><i>x</i>\n<i>y</i></b></p></t></b>")
	require.Contains(t, copied.Outcome(), "<i>x</i>\n<i>y</i>")

	r := compile(t, writing("format: jsonl", "", "format: xml")).Run(`{"a b":1}` + "\n" + `{"a_b":2}` + "\n" + `{"o":{"a b":3,"a_b":4}}` + "\n")
	require.Len(t, r.Problems, 1)
	require.Contains(t, r.Problems[3][0].Message, `"a b" and "a_b", which would both be <a_b>`)
	require.Contains(t, compile(t, writing("format: csv", "", "format: xml")).Run("Price $,Price %\n1,2\n").Outcome(), "would both be <Price__>")
	require.Contains(t, mistakeIn(t, writing("format: csv", "map: {a.b: x, a: {fields: {b: y}}}", "format: csv")), "two values under the name a.b")
}

// marked generates XML in which every value is a marker, and notes what its JSON must hold.
type marked struct {
	chance
	// sentences are the whole texts of mixed elements, and names has the namespace and name that each leaf stands under.
	sentences []string
	names     map[string]string
}

func (m *marked) marker() string {
	m.texts++
	return fmt.Sprintf("m%d.", m.texts)
}

func (m *marked) content(depth int, inProse bool) (xml, text string) {
	mixed := inProse || m.IntN(3) == 0
	for range 1 + m.IntN(4) {
		if mixed {
			words := m.marker() + " "
			xml += words
			text += words
		}
		prefix := m.pick("", "", "x:", "x2:", "y:")
		local := m.pick("a", "b")
		space := m.pick("", "urn:x", "urn:d")
		xml += "<" + prefix + local + ` xmlns="` + space + `"`
		for _, attribute := range []string{"k", "x:k", "y:k"}[:m.IntN(4)] {
			xml += " " + attribute + `="` + m.marker() + `"`
		}
		var inner, innerText string
		if depth < 2 && m.IntN(3) == 0 {
			inner, innerText = m.content(depth+1, mixed)
		} else {
			inner = m.marker()
			innerText = inner
			if prefix != "" {
				space = "urn:" + prefix[:1]
			}
			m.names[inner] = space + " " + local
		}
		xml = xml + ">" + inner + "</" + prefix + local + ">"
		text += innerText
	}
	if mixed {
		end := " " + m.marker()
		xml += end
		text += end
		m.sentences = append(m.sentences, text)
	}
	return xml, text
}

// count counts the values in JSON, and checks that a list holds elements of only one name.
func (m *marked) count(t *testing.T, value any, counts map[string]int) (name string) {
	switch value := value.(type) {
	case string:
		counts[value]++
		return m.names[value]
	case []any:
		for _, item := range value {
			if own := m.count(t, item, counts); own != "" {
				require.Contains(t, []string{"", own}, name)
				name = own
			}
		}
	case map[string]any:
		for key, member := range value {
			if own := m.count(t, member, counts); key == "#text" {
				name = own
			}
		}
	}
	return name
}

func TestUnmappedJSONKeepsEveryMarker(t *testing.T) {
	m := &marked{chance: chance{Rand: rand.New(rand.NewPCG(7, 8))}, names: map[string]string{}}
	input := `<b xmlns:x="urn:x" xmlns:x2="urn:x" xmlns:y="urn:y">`
	for range 200 {
		content, _ := m.content(0, false)
		input += "<t><c>" + content + "</c></t>\n"
	}
	r := compile(t, writing("transaction: /b/t", "", "format: json")).Run(input + "</b>")
	var records []any
	require.NoError(t, json.Unmarshal([]byte(r.Output()), &records)) // of two equal keys it keeps one, so markers would be missing
	counts := map[string]int{}
	for _, record := range records {
		m.count(t, record, counts)
	}
	output := r.Output()
	for _, sentence := range m.sentences {
		require.Contains(t, output, sentence)
	}
	markers := map[string]int{}
	for text, count := range counts {
		for marker := range strings.SplitAfterSeq(text, ".") {
			markers[strings.TrimSpace(marker)] += count
		}
	}
	for i := range m.texts {
		require.Equal(t, 1, markers[fmt.Sprintf("m%d.", i+1)], "marker %d", i+1)
	}
}

func TestExpressionsKeepRecordsAndCharacters(t *testing.T) {
	for expression, want := range map[string]string{
		`{z: value("n"), a: decimal("n"), l: [1, true, nil, {y: 1, x: "2"}]}`:         `{"z":"1.50","a":1.50,"l":[1,true,null,{"y":1,"x":"2"}]}`,
		`{a: "x", Émile: "y"}[value("s")[5:]]`:                                        `"y"`,
		`{a: {b: 2}}.a.b`:                                                             `"2"`,
		`{a: [1]}?.b?.[0] ?? "none"`:                                                  `"none"`,
		`toJSON({z: 1, a: []})`:                                                       `"{\n  \"z\": 1,\n  \"a\": []\n}"`,
		`[value("s")[:6], value("s")[-5:-4], value("s")[5], value("s")[:99]]`:         `["Jean-É","É","É","Jean-Émile"]`,
		`[indexOf(value("s"), "m"), lastIndexOf(value("s"), "e"), indexOf("é", "x")]`: `[6,9,-1]`,
		`[first("Éa"), last("aÉ"), get("aÉ", 1), value("s")?.[5], value("none")[:2]]`: `["É","É","É","É",null]`,
		`value("s")[:len(value("s")) - 4]`:                                            `"Jean-É"`,
		`[[1, 2, 3][1:], [1, 2][-1], split("a b", " ")[1]]`:                           `[[2,3],2,"b"]`,
	} {
		r := compile(t, lines("transaction: /b/t", "v: {expr: '"+expression+"'}")).Run("<b><t><n>1.50</n><s>Jean-Émile</s></t></b>")
		require.Equal(t, `{"v":`+want+"}", r.Outcome(), expression)
	}
	require.Contains(t, mistakeIn(t, lines("transaction: /b/t", `v: {expr: 'value("é") + * 2'}`)), `at character 14, near "ue(\"é\") + * 2"`)
}

func TestLayoutsInExpressions(t *testing.T) {
	run := func(expression string) string {
		return compile(t, lines("transaction: /b/t", "v: {expr: '"+expression+"'}")).Run("<b><t><d>03.04.2027</d><l>DD.MM.YYYY</l></t></b>").Outcome()
	}
	require.Equal(t, `{"v":"04/03/2027 00:00"}`, run(`date(value("d"), "02.01.2006").Format("01/02/2006 15:04")`))
	require.Equal(t, `{"v":"202704"}`, run(`date(value("d"), "02.01.2006", "UTC").Format("200601")`))
	for layout, want := range map[string]string{"010206": "040327", "01022006": "04032027", "01-02-2006": "04-03-2027"} {
		require.Equal(t, `{"v":"`+want+`"}`, run(`date("2027-04-03").Format("`+layout+`")`))
	}
	require.Contains(t, run(`date("Mon, 04 Jan 2027 05:29:41 EST")`), "cannot tell the offset of EST")
	require.Equal(t, `{"v":"05:29"}`, run(`date("Mon, 04 Jan 2027 05:29:41 GMT").Format("15:04")`))
	require.Contains(t, run(`date("2027-04-03").Format(value("l"))`), "its letters would stay as they are")
	for _, expression := range []string{
		`date(value("d")).Format("DD.MM.YYYY")`, `date(value("d")).Format("%d.%m.%Y")`, `date(value("d")).Format("d/M/y")`,
		`date(value("d")).Format("31.12.2027")`, `date(value("d"), "DD.MM.YYYY")`, `date(value("d"), "01.02.2006")`,
	} {
		require.Contains(t, mistakeIn(t, lines("transaction: /b/t", "v: {expr: '"+expression+"'}")), "write 02.01.2006 15:04:05 for DD.MM.YYYY", expression)
	}
}

func TestLookupsNameTableAndKey(t *testing.T) {
	const (
		lookups = "lookups: {rates: {each: /b/r, key: k, value: v}}\n"
		input   = "<b><r><k>A</k><v>1</v></r><r><k>A</k><v> 1</v></r><r><k>B</k><v>2</v></r><r><k>B</k><v>3</v></r><t><c>%s</c></t></b>"
		rate    = `lookup("rates", value("c"))`
		missed  = `lookup rates has no key "X"`
	)
	for _, c := range []struct{ read, field, key, want string }{
		{"", `{expr: '` + rate + `'}`, "A", `{"v":"1"}`},
		{"", `{expr: '` + rate + `'}`, "X", `{"v":null}`},
		{"", `{expr: '` + rate + `', default: 0}`, "B", `v: for the key "B", lookup rates has different values, "2" and "3"`},
		{"", `{expr: '` + rate + `', required: true}`, "X", "v is required, and " + missed},
		{"", `{expr: 'decimal(` + rate + `) * (decimal("none") ?? 1)'}`, "X", "v: " + missed},
		{"", `{expr: '` + rate + ` > "a"'}`, "X", "v: " + missed},
		{`, rules: [{assert: '` + rate + ` != nil', message: no rate}]`, "c", "X", "no rate (" + missed + ")"},
	} {
		r := compile(t, lookups+lines("transaction: /b/t"+c.read, "v: "+c.field)).Run(fmt.Sprintf(input, c.key))
		require.Contains(t, r.Outcome(), c.want)
	}
}

func TestAMissingItemKeepsItsPlaceInXML(t *testing.T) {
	const want = `<l>1</l><l xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/><l>2</l></record>`
	for _, top := range []string{"", "map: {l: l}", "map: {l: {expr: '[1, nil, 2]'}}"} {
		require.Contains(t, compile(t, writing("format: jsonl", top, "format: xml")).Run(`{"l":[1,null,2],"n":null}`+"\n").Outcome(), want, top)
	}
}

func TestANameInTwoNamespacesHasOneKeyThroughout(t *testing.T) {
	const records = 500 // more than any sample
	input := `<b xmlns:g="urn:g" xmlns:h="urn:g">` + strings.Repeat("<t><d><g:price>1</g:price><g:id>7</g:id></d></t>", records) +
		"<t><d><price>2</price></d></t><t><d><h:price>3</h:price></d><e><g:price>4</g:price></e></t></b>"
	run := func(top, target string) string {
		return compile(t, writing("transaction: /b/t", top, target)).Run(input).Outcome()
	}
	require.Equal(t, "d.g:price,d.id,d.price,e.price\n"+strings.Repeat("1,7,,\n", records)+",,2,\n3,,,4", run("", "format: csv"))
	want := strings.Repeat(`{"d":{"g:price":"1","id":"7"}}`+"\n", records) + `{"d":{"price":"2"}}` + "\n" + `{"d":{"g:price":"3"}}`
	require.Equal(t, want, run("map: {d: {copy: d}}", "format: jsonl"))
	require.Equal(t, want, run("map: {c: {copy: d}}", "format: jsonl, map: {d: c}"))
}

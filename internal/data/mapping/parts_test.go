package mapping_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
	"example.com/tranche/internal/testkit/recordtest"
)

// randomBatch has lines directly in each transaction and in groups, with other elements among them.
func randomBatch(random *rand.Rand) string {
	var out strings.Builder
	space := []string{"", "\n  "}[random.IntN(2)]
	lines := func() {
		for range random.IntN(7) {
			out.WriteString(space)
			if random.IntN(5) == 0 {
				fmt.Fprintf(&out, "<note><n>%d</n></note>", random.IntN(9))
				continue
			}
			fmt.Fprintf(&out, `<line t="%c"><n>%d.50</n>%s</line>`, 'a'+random.IntN(2), random.IntN(99), strings.Repeat("<sub><n>1</n></sub>", random.IntN(3)))
		}
		out.WriteString(space)
	}
	out.WriteString(`<all xmlns="urn:x"><sender>S</sender>`)
	for n := range 3 {
		out.WriteString("<tx>")
		bare := random.IntN(4) == 0
		if !bare {
			fmt.Fprintf(&out, "<id>%d</id>", n)
		}
		lines()
		for i := random.IntN(4); i > 0 && !bare; i-- {
			out.WriteString([]string{"<group>", `<group g="1">`}[random.IntN(2)])
			lines()
			out.WriteString("</group>")
		}
		out.WriteString("</tx>")
	}
	return out.String() + "</all>"
}

func TestJoinedPartsEqualTheFlowWithoutParts(t *testing.T) {
	testkit.Slow(t)
	const (
		lists = `map: {id: id, a: {each: "line[@t='a']", fields: {n: {path: n, as: decimal}, id: ../id, subs: {each: sub, fields: {n: n}}}},
  b: {each: line, fields: {n: n, share: {expr: 'decimal("n") / (total("../line/n") + 1)', scale: 3}}}, third: {each: "line[3]", fields: {n: n}},
  in: {fields: {any: {each: "*", fields: {n: n}}, subs: {each: line/sub, fields: {n: n}}}}, sum: {expr: 'total("line/n")'}, part: {expr: parts}}`
		single = `map: {id: id, lines: {each: line, fields: {n: {path: n, as: decimal}}}}`
		groups = `map: {groups: {each: group, fields: {g: "@g", lines: {each: line, fields: {n: n}}}}, flat: {each: group/line, fields: {g: ../@g}}}`
		whole  = `map: {id: id, body: {copy: .}}`
	)
	type variant struct{ line, top, target string }
	var variants []variant
	for _, format := range []string{"xml", "json", "jsonl"} {
		for _, v := range []variant{
			{"line", lists, ""}, {"line", "", ""}, {"group/line", "", ""}, {"group/line", groups, ""}, {"line", whole, ""}, {"group/line", whole, ""},
			{"group/line", `map: {g: {copy: group}}`, ""},
			{"line", lists, `map: {x: {each: a, fields: {n: n, s: subs, from: /all/sender}}, b: b, sum: {expr: 'total("b/n")'}}`},
			{"line", lists, `map: {all: {copy: .}, in: in}`},
			{"group/line", groups, `map: {all: {copy: .}, g: {each: groups/lines, fields: {n: n}}}`},
			{"line", whole, `map: {body: body, l: {each: body/line, fields: {n: n}}, sum: {expr: 'total("body/line/n")'}}`},
		} {
			variants = append(variants, variant{v.line, v.top, "format: " + format + ", " + v.target})
		}
	}
	for _, format := range []string{"csv", "jsonl"} {
		variants = append(variants,
			variant{"line", single, "format: " + format + `, rows: lines, header: {n: {expr: count}}, trailer: {sum: {expr: 'total("lines/n")'}}`},
			variant{"line", single, "format: " + format + `, rows: lines, map: {id: ../id, n: n}`},
			variant{"line", "", "format: " + format + `, rows: "*", map: {n: n}, trailer: {sum: {expr: 'total("line/n")'}}`},
			variant{"line", "", "format: " + format + `, rows: line/sub`},
			variant{"group/line", "", "format: " + format + `, rows: g/l, map: {id: id, g: {each: group, fields: {x: "@g", l: {each: line, fields: {n: n}}}}}`})
	}
	variants = append(variants, variant{"line", "", `format: fixed, rows: line, map: {n: {path: n, as: decimal, width: 8}}, trailer: {n: {expr: rows, width: 4}}`})

	for _, v := range variants {
		random := rand.New(rand.NewPCG(1, 2))
		target := "per: document, " + strings.TrimSuffix(v.target, ", ")
		for range 25 {
			document := randomBatch(random)
			want, problems := spec{top: v.top, target: target}.run(t, document)
			inParts := spec{fmt.Sprintf("parts: {line: %s, size: %d}", v.line, 1+random.IntN(3)), v.top, target}
			got, problemsInParts := inParts.run(t, document)
			require.Equal(t, problems, problemsInParts, "%v\n%s", v, document)
			if problems != nil && strings.HasSuffix(target, "rows: line/sub") { // without a map, an empty list is invalid
				continue
			}
			require.Empty(t, problems)
			if strings.Contains(target, "format: xml") {
				recordtest.Parse(t, want)
			} else if strings.Contains(target, "format: json,") || strings.HasSuffix(target, "format: json") {
				require.True(t, json.Valid([]byte(want)), want)
			}
			require.Equal(t, want, got, "%v\n%s", v, document)
		}
	}
}

func TestEachPartCarriesTheHeaderAndTheWholeTotal(t *testing.T) {
	const parts, content = "parts: {line: l, size: 2}", "<id>7</id><l>1</l><l>2</l><l>3.5</l>"
	out, _ := spec{parts, `map: {id: id, all: {path: l, join: +}, of: {expr: 'string(part) + "/" + string(parts)'}, sum: {expr: 'total("l")', as: decimal}}`, "per: part, format: jsonl"}.one(t, content)
	require.Equal(t, `{"id":"7","all":"1+2","of":"1/2","sum":6.5}`+"\n"+`{"id":"7","all":"3.5","of":"2/2","sum":6.5}`, out)
	out, _ = spec{parts, "", "per: part, format: jsonl"}.one(t, content)
	require.Equal(t, `{"id":"7","l":["1","2"]}`+"\n"+`{"id":"7","l":["3.5"]}`, out)
}

func TestHeaderAndTrailerOfOneTransactionInParts(t *testing.T) {
	out, _ := spec{"parts: {line: l, size: 1}", "", `format: csv, rows: l, map: {n: .}, header: {id: id}, trailer: {sum: {expr: 'total("l")'}}`}.one(t, "<id>7</id><l>1</l><l>2</l>")
	require.Equal(t, "7\nn\n1\n2\n3", out)
}

func TestABadNumberIsFoundByThePartThatHasIt(t *testing.T) {
	_, problems := spec{read: `parts: {line: l, size: 1}, rules: [{assert: 'total("l") > 0'}]`}.one(t, "<l>1</l><l>x</l>")
	require.Len(t, problems, 1)
	require.Equal(t, "/l[2]", problems[0].Path)
}

func TestLinesAreReachedOnlyThroughEachAndTotal(t *testing.T) {
	const parts = "parts: {line: g/l, size: 2}"
	for _, s := range []spec{
		{top: "map: {x: g/l/n}"}, {top: "map: {x: g}"}, {top: "map: {x: .}"}, {top: "map: {x: /all/tx/g/l}"}, {top: "map: {x: '*/*'}"},
		{top: `map: {x: "id[../g/l='1']"}`}, {top: `map: {x: {expr: 'len(values("g/l"))'}}`}, {top: "map: {x: {copy: g/l}}"},
		{top: `map: {x: {each: "g[l/n='1']", fields: {a: a}}}`}, {top: "map: {x: {each: g/l, fields: {a: ../l}}}"},
		{top: "map: {x: {each: g/l, fields: {y: {each: ../l, fields: {a: a}}}}}"}, {top: "map: {x: {go: shout}}"},
		{top: `map: {x: {each: "g/l[n='1'][1]", fields: {a: a}}}`}, {top: `map: {x: {each: g, fields: {a: {expr: 'total("l/n")'}}}}`},
		{target: `when: 'value("g/l") == "1"'`}, {target: "format: csv"},
		{top: "map: {x: {each: g/l, fields: {a: a}}}", target: "map: {y: x/a}"},
		{top: `map: {x: {each: g/l, fields: {a: {expr: "1"}}}}`, target: `map: {y: {expr: 'total("x/a")'}}`},
	} {
		s.read = parts
		_, _, err := s.compile()
		require.ErrorContains(t, err, "read.parts", "%v", s)
	}
}

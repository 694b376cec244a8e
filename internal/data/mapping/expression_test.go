package mapping_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/mapping"
	"example.com/tranche/internal/data/record"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/testkit/recordtest"
)

const expressionInput = "<a>0.10</a><b>3</b><c> DE </c><l>9</l><l>10.5</l><d>2026-02-28</d><empty/>"

func expressionFlow(text string) spec {
	return spec{top: "map: {v: {expr: " + strconv.Quote(text) + "}}\nlookups: {countries: {file: countries.csv, key: code, value: name}, own: {each: /all/r, key: k, value: v}}"}
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"0.1 + 0.2 == 0.3":                        `"true"`,
		`"é" + string(0.12345678901234567890123)`: `"é0.12345678901234567890123"`,
		`decimal("a") * decimal("b")`:             `"0.30"`,
		"7 / 2":                                   `"3.5"`,
		"10.00 / 4":                               `"2.50"`,
		"1 / 3":                                   `"0.3333333333333333333333333333333333"`,
		"9223372036854775807 + 1":                 `"9223372036854775808"`,
		"1.1 ** 2 + 7 % 4 - -1":                   `"5.21"`,
		`0 < decimal("a") < 1`:                    `"true"`,
		`decimal("b") in [1, 3.0] && decimal("b") not in 4..6`: `"true"`,
		`round(2.675, 2)`: `"2.68"`, "[floor(-1.5), ceil(1.2), abs(-2.0), int(1.9)]": `[-2,2,2.0,1]`,
		`[total("l"), sum(values("l")), sum(values("l"), decimal(#) * 2), mean(values("l")), max(values("l")), min(1.5, 2)]`: `[19.5,19.5,39.0,9.75,10.5,1.5]`,
		`sortBy(values("l"), decimal(#), "desc")`: `["10.5","9"]`, "sort([2.5, 1, 2])": `[1,2,2.5]`, "median(1, 2.0, 4, 9)": `"3.0"`,
		`count(values("l"), decimal(#) > 9)`: `"1"`,
		`value("x")`:                         "null", `value("x") ?? "d"`: `"d"`, `upper(value("x")) + value("x") + "!"`: `"!"`,
		`[value("x") == "", value("x") == nil, value("empty") == nil]`:                `[true,true,false]`,
		`(decimal("empty") ?? 0) + 1`:                                                 `"1"`,
		`[lookup("countries", value("c")), lookup("countries", "SE")]`:                `["Germany; West",null]`,
		`document + "-" + key + "-" + change + string(number + part + parts + batch)`: `"doc-k-insert4"`,
		`let key = 2; {b: key * 1.5, a: toJSON([1.50])}`:                              `{"b":3.0,"a":"[\n  1.50\n]"}`,
		`date(value("d")) + duration("24h")`:                                          `"2026-03-01"`,
		`value("d")[:2 + 2] | repeat(4 / 2)`:                                          `"20262026"`,
		`"b" | decimal()`:                                                             `"3"`,
	} {
		out, problems := expressionFlow(text).one(t, expressionInput)
		assert.Empty(t, problems, text)
		assert.Equal(t, `{"v":`+want+"}", out, text)
	}
}

func TestExpressionsThatFailOnData(t *testing.T) {
	for text, want := range map[string]string{
		`1 / (decimal("b") - 3)`: "v: division by zero", `decimal("c")`: `v: " DE " is not a number`, `total("*")`: `v: " DE " is not a number`,
		`decimal("x") > 1`: "v: x is missing or empty", `10 ** 999`: "v: the result of ** has more than 200 digits before or after the point",
	} {
		_, problems := expressionFlow(text).one(t, expressionInput)
		if assert.Len(t, problems, 1, text) {
			assert.Equal(t, want, problems[0].Message)
		}
	}
}

func TestWrongExpressions(t *testing.T) {
	for text, want := range map[string]string{
		`value("a") > 1`: "mixes text and numbers", `value("a") == 1`: "mixes text and numbers", `value("a") in [1]`: "mixes text and numbers",
		`value("a" + "b")`: "written out", `decimal("l[" + key + "]")`: "written out", `valeu("a")`: `did you mean "value"`,
		"numbr": `did you mean "number"`, "count": "only in the header", "now()": "same bytes", `lookup("contries", "a")`: `did you mean "countries"`,
		"1 +": "unexpected token", `value("a[")`: "path",
	} {
		_, _, err := expressionFlow(text).compile()
		assert.ErrorContains(t, err, "flow.yaml:3: ", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTablesFromTheDocument(t *testing.T) {
	_, program, err := expressionFlow(`lookup("own", decimal("/a"))`).compile()
	require.NoError(t, err)
	require.Equal(t, []string{"own"}, program.Tables)
	staged := newStage(t, program)
	staged.run.Tables = map[string]mapping.Table{"own": func(key string) (string, bool, error) { return "of " + key, true, nil }}
	staged.add(mapping.Input{Tree: recordtest.Parse(t, "<a>07</a>"), Transaction: 1})
	out, err := staged.join(nil, record.Root)
	require.NoError(t, err)
	require.Equal(t, `{"v":"of 7"}`+"\n", out)
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{`decimal("a") * 1.5 > total("l")`, `sortBy(values("l"), #)[0]`, `let x = {a: [1, nil]}; x`, `round(-1e3 / 7, 2)`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, program, err := expressionFlow(text).compile()
		if err != nil {
			require.ErrorAs(t, err, new(*flow.Error))
		} else if len(program.Tables) == 0 {
			expressionFlow(text).one(t, expressionInput)
		}
	})
}

func BenchmarkExpression(b *testing.B) {
	_, program, err := expressionFlow(`decimal("a") * decimal("b") > 0.25 ? value("c") : "none"`).compile()
	require.NoError(b, err)
	run := program.NewRun()
	tree := recordtest.Parse(b, "<tx>"+expressionInput+"</tx>")
	for b.Loop() {
		mapOnce(run, program, tree, 1)
	}
}

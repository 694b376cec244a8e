package propose_test

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/data/pipeline"
	"example.com/tranche/internal/flow"
)

// Whatever the sample, a proposed flow compiles, has the one target, and reads no variable but OUT.
func FuzzFlow(f *testing.F) {
	for _, sample := range []string{
		`<a xmlns:p="u"><n>2</n><b id="1"><c>x</c><p:c>y</p:c><l><m>1</m><o>2.5</o></l><l><m>2</m></l></b><b id="2"/></a>`,
		`<d><h><a>1</a><b>x</b></h><g><i>G</i><j>H</j><t><n>1</n><m c="E">1.5</m><p><q><r>x</r><s>y</s></q></p></t></g></d>`,
		"sku;order;price\nA;1;1,50\nB;1;2\n", "H|x\nD|1|a\nD|2|b\nT|2\n", "H2026\nD001Bolt   15\nD002Nut    20\nT002\n",
		"H1\nB01\nD0001 Rent   000150\nCREFUND OF A FEE  2\nE02\nB02\nCREFUND OF RENT   1\nE01\nT4\n", "a,a,\n1,\"2\\\"\",3\n4\n\nEnd\n",
		`<a><g><i>1</i><t><n>A1</n><p>x<b>y</b></p></t><t><n>A2</n></t><u><n>B</n></u></g><t><n>A3</n></t></a>`,
		`{"id":1,"a":{"b":[{"c":true,"d":[1,[2]]}]}}` + "\n" + `{"id":2,"${X}":null}`,
	} {
		for kind := range uint8(4) {
			f.Add(sample, kind)
		}
	}
	f.Fuzz(func(t *testing.T, sample string, kind uint8) {
		proposal, err := propose.Flow(propose.Options{
			Name: "new", Kind: append([]string{""}, propose.Kinds...)[kind%4],
			Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(sample)), nil },
		})
		if err != nil {
			return
		}
		parsed, err := flow.Load(&flow.Bundle{Text: proposal.Flow}, func(name string) (string, bool) {
			require.Equal(t, "OUT", name, proposal.Flow)
			return "", false
		})
		require.NoError(t, err, proposal.Flow)
		require.Len(t, parsed.Targets, 1)
		_, err = pipeline.Compile(parsed, nil)
		require.NoError(t, err, proposal.Flow)
	})
}

func TestVeryWideAndVeryDeepSamplesGiveASmallFlow(t *testing.T) {
	var wide strings.Builder
	for i := range 20_000 {
		wide.WriteString("<e" + strconv.Itoa(i) + ">1</e" + strconv.Itoa(i) + ">")
	}
	deep := "<v>1</v><w>2</w>"
	for range 1000 {
		deep = "<n>" + deep + "</n><n><v>1</v><w>2</w></n>"
	}
	for _, inside := range []string{"<r>" + wide.String() + "</r><r/>", "<r>" + wide.String() + wide.String() + "</r>", deep} {
		proposal, err := propose.Flow(propose.Options{
			Name: "new", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("<a>" + inside + "</a>")), nil },
		})
		require.NoError(t, err)
		require.Less(t, len(proposal.Flow), 20_000)
	}
}

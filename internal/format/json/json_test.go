package json_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit/pipelinetest"
)

func TestElementsOfOneNameMakeOneArrayHoweverFarApart(t *testing.T) {
	var elements strings.Builder
	for i := range 900 {
		fmt.Fprintf(&elements, "<e%d>%d</e%[1]d>", i%300, i)
	}
	var got map[string][]string
	job := pipelinetest.Compile(t, pipelinetest.Copying("format: xml", "format: json"))
	out := job.Complete("<r>" + elements.String() + "</r>").Output()
	require.NoError(t, json.Unmarshal([]byte(out), &got))
	for i := range 300 {
		require.Equal(t, []string{fmt.Sprint(i), fmt.Sprint(i + 300), fmt.Sprint(i + 600)}, got[fmt.Sprint("e", i)])
	}
}

package xsd_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/format/xml/xsd"
	"example.com/tranche/internal/testkit"
)

var mutantValues = []string{
	"", "x", "0", "-1", "+7", "1.5", "1.234", "1.500", "1.123456", ".5", "5.", "1e3", "1,5", "1234567890123456789", "true", "TRUE", "EUR", "eur", "EURO",
	"Credit", " Debit ", "TRF", "2026-02-29", "2028-02-29", "2026-13-01", "2026-01-31Z", "2026-01-31+15:00", "2026-01-31T24:00:00", "2026-01-31T09:60:00",
	"DE89370400440532013000", "DEUTDEFF", "ééééééééééééééééééééééééééééééééééé", "123456789012345678901234567890123456",
}

func mutate(random *rand.Rand, root *etree.Element) {
	all := root.FindElements(".//*")
	if len(all) == 0 {
		return
	}
	e := all[random.IntN(len(all))]
	other := all[random.IntN(len(all))]
	parent := e.Parent()
	value := mutantValues[random.IntN(len(mutantValues))]
	switch random.IntN(10) {
	case 0:
		parent.RemoveChild(e)
	case 1:
		parent.InsertChildAt(e.Index(), e.Copy())
	case 2:
		parent.InsertChildAt(e.Index(), other.Copy())
	case 3:
		parent.RemoveChild(e)
		parent.InsertChildAt(random.IntN(len(parent.Child)+1), e)
	case 4:
		e.Tag = other.Tag
	case 5:
		e.CreateAttr([]string{"currency", "Ccy"}[random.IntN(2)], value)
	case 6:
		e.Attr = nil
	default:
		e.SetText(value)
	}
}

func agreeWithXmllint(t *testing.T, schemaFile string, document []byte) {
	const mutants = 600
	xmllint := testkit.Program(t, "xmllint")
	schema := loadFile(t, schemaFile)
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	original := etree.NewDocument()
	require.NoError(t, original.ReadFromBytes(document))
	names := make([]string, mutants)
	texts := make([][]byte, mutants)
	for i := range mutants {
		mutant := original.Copy()
		for range 1 + i%2 {
			mutate(random, mutant.Root())
		}
		var err error
		texts[i], err = mutant.WriteToBytes()
		require.NoError(t, err)
		names[i] = filepath.Join(dir, fmt.Sprint(i, ".xml"))
		require.NoError(t, os.WriteFile(names[i], texts[i], 0o600))
	}
	out, _ := exec.Command(xmllint, append([]string{"--noout", "--nonet", "--schema", schemaFile}, names...)...).CombinedOutput() // fails if any is invalid
	valid := 0
	for i, name := range names {
		problems, err := xsd.Check(schema, bytes.NewReader(texts[i]))
		require.NoError(t, err)
		verdict := " fails to validate"
		if len(problems) == 0 {
			verdict = " validates"
			valid++
		}
		assert.True(t, bytes.Contains(out, []byte(name+verdict)), "xmllint does not say that it%s: %v\n%s", verdict, problems, texts[i])
	}
	assert.Greater(t, valid, mutants/10)
	assert.Less(t, valid, mutants*9/10)
}

func TestAgreesWithXmllint(t *testing.T) {
	t.Run("statements", func(t *testing.T) { agreeWithXmllint(t, statementsSchema, generate(t, "--count", "3")) })
	t.Run("payments", func(t *testing.T) {
		schema, document := payments(t)
		agreeWithXmllint(t, schema, document)
	})
}

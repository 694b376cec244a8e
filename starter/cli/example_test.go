package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/stretchr/testify/require"

	"example.com/tranche/service"
	"example.com/tranche/starter/cli"
)

// This is the whole main function of a starter whose flows can say {go: shout}.
func ExampleRunStarter() {
	shout := func(transaction *etree.Element) (*etree.Element, error) {
		result := etree.NewElement("text")
		result.SetText(strings.ToUpper(transaction.Text()))
		return result, nil
	}
	cli.RunStarter(map[string]service.Mapper{"shout": shout})
}

// RunStarter ends the process, so the example is run in a process of its own.
func TestTheExampleMapsWithItsMapper(t *testing.T) {
	const arguments = "EXAMPLE_ARGUMENTS"
	if os.Getenv(arguments) != "" {
		os.Args = strings.Fields(os.Getenv(arguments))
		ExampleRunStarter()
	}
	dir := t.TempDir()
	flow := "name: f\nread: {transaction: /all/tx}\nmap: {loud: {go: shout}}\ntargets: {t: {dir: out, format: json}}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "flow.yaml"), []byte(flow), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.xml"), []byte("<all><tx>hello</tx></all>"), 0o600))
	self, err := os.Executable()
	require.NoError(t, err)

	example := exec.Command(self, "-test.run=^"+t.Name()+"$")
	example.Dir = dir
	example.Env = append(os.Environ(), arguments+"=starter try flow.yaml a.xml", "TRANCHE_DATA="+filepath.Join(dir, "data"))
	output, err := example.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "HELLO")
}

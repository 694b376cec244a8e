package cli

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/docs"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of flow files, for completion in editors",
		Long: "Print the JSON Schema of flow files. An editor with a YAML language server uses it in a flow that begins:\n" +
			"# yaml-language-server: $schema=flow.schema.json",
		Example: "  starter schema > flow.schema.json",
		Args:    atMost(0),
		RunE: func(*cobra.Command, []string) error {
			schema, err := docs.ProgramFlowSchema()
			if err != nil {
				return err
			}
			_, err = os.Stdout.Write(schema)
			return err
		},
	}
}

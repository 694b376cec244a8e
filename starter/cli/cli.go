// Package cli is the starter command, with a file for each subcommand. A module with Go mappers of its own calls
// RunStarter with them.
package cli

import (
	"github.com/spf13/cobra"

	_ "example.com/tranche/internal/builtin"
	"example.com/tranche/internal/command"
	"example.com/tranche/service"
)

// RunStarter is the whole starter command, with Go mappers that flows can call. It does not return.
func RunStarter(mappers map[string]service.Mapper) {
	c := &console{mappers: mappers}
	root := &cobra.Command{
		Use:   "starter",
		Short: "Split large documents into transactions, deliver them, and account for every one",
		Long: "Split large documents into transactions, deliver them, and account for every one.\n\n" +
			"TRANCHE_DATA is the data folder. Exit status: 0 complete; 3 partial or held; 1 refused or any other error;\n" +
			"2 wrong usage or a wrong flow file.",
		Example: "  starter init statements --from batch.xml\n  starter try flow.yaml batch.xml\n  starter run flow.yaml batch.xml\n  starter replay batch-3fa9c1d2e07b",
	}
	root.AddCommand(
		runCommand(c), tryCommand(c), testCommand(c), checkCommand(), initCommand(c), schemaCommand(), ddlCommand(), listCommand(c), statusCommand(c), traceCommand(c),
		replayCommand(c), resendCommand(c), releaseCommand(c), decideCommand(c), pauseCommand(c), resumeCommand(c), cancelCommand(c), purgeCommand(c),
		leaveCommand(c), uiCommand(c), envCommand(c), backupCommand(c), restoreCommand(c),
	)
	addCompletion(root)
	command.Main(root)
}

package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/job/changes"
)

func ddlCommand() *cobra.Command {
	var dialect string
	cmd := &cobra.Command{
		Use:     "ddl FLOW",
		Short:   "Print the SQL that installs a changes flow's tables and triggers",
		Example: "  starter ddl flow.yaml | psql \"$ERP_DATABASE_URL\"\n  starter ddl flow.yaml --dialect oracle > install.sql",
		Args:    exactly("FLOW"),
		RunE:    func(_ *cobra.Command, args []string) error { return printDDL(args[0], dialect) },
	}
	cmd.Flags().StringVar(&dialect, "dialect", "", "the database's `kind`: postgres, mysql, mariadb or oracle (default: that of the flow's URL)")
	return cmd
}

func printDDL(flowPath, dialect string) error {
	f, err := flow.Open(flowPath, os.LookupEnv)
	if err != nil {
		return err
	}
	if err := changes.RequireTables(f); err != nil {
		return err
	}
	switch {
	case changes.Of(f) == nil:
		return f.At.Errorf("the flow has no source.changes, so it needs no tables")
	case dialect != "" && !changes.IsDialect(dialect):
		return command.UsageError("--dialect is postgres, mysql, mariadb or oracle")
	case dialect == "" && changes.Of(f).URL == "":
		unsetVariable := f.RequireEnvironment("targets", "rejects", "acknowledge", "notify", "alert")
		return fmt.Errorf("%w; set it, or give --dialect", cmp.Or(unsetVariable, f.Source.At.Errorf("the database's URL is empty")))
	}
	script, err := changes.DDL(changes.Of(f), dialect)
	if err != nil {
		return err
	}
	_, err = fmt.Print(script)
	return err
}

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
		RunE: func(_ *cobra.Command, args []string) error {
			f, err := flow.Open(args[0], os.LookupEnv)
			if err == nil {
				err = f.RequireTables()
			}
			switch {
			case err != nil:
				return err
			case !f.PollsDatabase():
				return f.At.Errorf("the flow has no source.changes, so it needs no tables")
			case dialect != "" && !changes.IsDialect(dialect):
				return command.UsageError("--dialect is postgres, mysql, mariadb or oracle")
			case dialect == "" && f.Source.Changes.URL == "":
				return fmt.Errorf("%w; set it, or give --dialect", cmp.Or(f.RequireEnvironment("targets", "rejects", "acknowledge", "notify", "alert"), f.Source.At.Errorf("the database's URL is empty")))
			}
			script, err := changes.DDL(f.Source.Changes, dialect)
			if err == nil {
				_, err = fmt.Print(script)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dialect, "dialect", "", "the database's `kind`: postgres, mysql, mariadb or oracle (default: that of the flow's URL)")
	return cmd
}

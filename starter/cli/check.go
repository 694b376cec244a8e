package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/data/problem"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/format/xml/xsd"
)

func checkCommand() *cobra.Command {
	var schemaPath string
	cmd := &cobra.Command{
		Use:     "check [--schema XSD] FILE...",
		Short:   "Check that whole XML files are well-formed or, with a schema, valid",
		Example: "  starter check batch.xml\n  starter check --schema pain.001.001.03.xsd inbox/*.xml",
		Args:    atLeast("FILE"),
		RunE:    func(cmd *cobra.Command, paths []string) error { return checkFiles(cmd.Context(), schemaPath, paths) },
	}
	cmd.Flags().StringVar(&schemaPath, "schema", "", "the XSD `file` to validate against")
	return cmd
}

// checkFiles checks each file, against the schema if one is named. A bad file does not stop the others.
func checkFiles(ctx context.Context, schemaPath string, paths []string) (exit error) {
	var schema *xsd.Schema
	verdict := "well-formed"
	if schemaPath != "" {
		var err error
		schema, err = xsd.Load(filepath.ToSlash(schemaPath), os.ReadFile)
		if err != nil {
			return err
		}
		verdict = "valid"
	} else if len(paths) > 1 && filepath.Ext(paths[0]) == ".xsd" && filepath.Ext(paths[1]) != ".xsd" {
		fmt.Fprintf(os.Stderr, "Nothing is validated against %s unless --schema stands before it.\n", paths[0])
	}
	for _, path := range paths {
		if checkFile(ctx, schema, path) {
			fmt.Printf("%s: %s\n", path, verdict)
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		exit = command.Failure
	}
	return exit
}

// checkFile prints a file's problems, and reports whether it has none.
func checkFile(ctx context.Context, schema *xsd.Schema, path string) bool {
	in, err := openInput(ctx, path)
	if err != nil {
		fmt.Fprintln(os.Stderr, "starter:", err)
		return false
	}
	defer func() { _ = in.Close() }()
	problems, err := xsd.Check(schema, in)
	if ctx.Err() != nil {
		return false
	}
	for _, p := range problems {
		fmt.Println(ack.Plain(fmt.Sprintf("%s:%d: %s %s: %s", path, p.Line, p.Code, p.Path, p.Message)))
	}
	if len(problems) >= problem.Max {
		fmt.Printf("%s: only the first %d problems are shown\n", path, problem.Max)
	}
	if err != nil {
		fmt.Println(ack.Plain(fmt.Sprintf("%s: %v", path, err)))
	}
	return err == nil && len(problems) == 0
}

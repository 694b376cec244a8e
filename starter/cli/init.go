package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/tranche/docs"
	"example.com/tranche/internal/command"
	"example.com/tranche/internal/command/flowtest"
	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/format/xml/xsd"
)

const flowFile = "flow.yaml"

// initializer is the init command.
type initializer struct {
	propose.Options
	dir, sample string
	schemas     []string
	// sampleRun runs the new flow on its sample.
	sampleRun try
	// files are those to write beside the flow, by their slash path from it.
	files map[string][]byte
}

func initCommand(c *console) *cobra.Command {
	i := &initializer{files: map[string][]byte{}, sampleRun: try{console: c}}
	cmd := &cobra.Command{
		Use:   "init DIR --from SAMPLE",
		Short: "Write a commented, working flow from a sample file",
		Long: "Read a sample of any size (XML, CSV, JSON Lines or fixed-width), and write DIR/flow.yaml with every kind of transaction,\n" +
			"a key, any id and count that the document states, a map of all values, and a folder as target. Then try the flow on the\n" +
			"sample, without sending anything. No file is overwritten.\n\n" +
			"Kinds: document sends each transaction on its own; parts cuts a large transaction at its lines;\n" +
			"batch joins all transactions in one file.",
		Example: "  starter init statements --from camt053.xml --schema camt.053.001.02.xsd\n  starter init invoices --from invoice.xml --kind parts",
		Args:    exactly("DIR"),
		RunE:    func(cmd *cobra.Command, args []string) error { return i.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().StringVar(&i.sample, "from", "", "the sample `file`")
	cmd.Flags().StringArrayVar(&i.schemas, "schema", nil, "an XSD `file`, which is copied to DIR with all that it includes; repeat it for an envelope and its payloads")
	cmd.Flags().StringVar(&i.Kind, "kind", "", "the `way` to handle size: "+strings.Join(propose.Kinds, ", ")+" (default: by the sample)")
	cmd.Flags().StringVar(&i.Encoding, "encoding", "", "the `name` of the sample's character set, where it neither says nor is UTF-8")
	cmd.Flags().IntVar(&i.Length, "length", 0, "the `number` of characters in each fixed-width record, where they have no line ends (default: by the sample)")
	_ = cmd.MarkFlagRequired("from") // This fails only for a flag that does not exist.
	return cmd
}

func (i *initializer) run(ctx context.Context, dir string) (err error) {
	if i.Kind != "" && !slices.Contains(propose.Kinds, i.Kind) {
		return command.UsageError("--kind is one of " + strings.Join(propose.Kinds, ", "))
	}
	if i.Length < 0 {
		return command.UsageError("--length is a number of characters")
	}
	flowPath := filepath.Join(dir, flowFile)
	if _, err := os.Lstat(flowPath); err == nil {
		return fmt.Errorf("%s is there already; name another folder, or remove it", flowPath)
	}
	info, err := os.Stat(i.sample)
	if err != nil {
		return fmt.Errorf("the sample %s cannot be read: %w", i.sample, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("the sample %s is not a file; it is read more than once, so save it as one", i.sample)
	}
	i.dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	if len(i.schemas) > 0 {
		if err := i.loadSchemas(); err != nil {
			return err
		}
	}
	i.Name = cmp.Or(strings.TrimLeft(document.Slug(filepath.Base(i.dir)), "_-"), "flow")
	i.Open = func() (io.ReadCloser, error) { return openInput(ctx, i.sample) }
	proposal, err := propose.Flow(i.Options)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %s", i.sample, strings.ReplaceAll(ack.Plain(err.Error()), "read.encoding", "--encoding"))
	}
	if err := i.write(proposal.Flow); err != nil {
		return err
	}
	for _, f := range proposal.Findings {
		printFinding(f.Topic, f.Choice)
		for _, other := range f.Others {
			printFinding(fmt.Sprintf("%12s", "or"), other)
		}
	}
	if err := i.sampleRun.dryRun(ctx, flowPath, i.sample, printDryRun); err != nil {
		return fmt.Errorf("%s is written, but could not be tried on the sample: %w", flowPath, err)
	}
	fmt.Printf("\nWrote %s. Next:\n  starter try %[2]s %[3]s\n  starter run %[2]s %[3]s\n", flowPath, shellWord(flowPath), shellWord(i.sample))
	fmt.Printf("To guard the mapping, put small samples in %s and record their results:\n  starter test --update %s\n",
		filepath.Join(dir, flowtest.Folder), shellWord(flowPath))
	return nil
}

func printFinding(topic, text string) { fmt.Printf("%-12s %s\n", topic, ack.Plain(text)) }

// printDryRun prints how the new flow does on its sample, and the first problem or reason for a hold.
func printDryRun(a *ack.Acknowledgement) error {
	if a.Status == ack.Refused {
		printFinding("Dry run", "refused: "+a.Reason)
		return nil
	}
	printFinding("Dry run", fmt.Sprintf("%s, with %d of %d transactions valid", a.Status, a.Valid, a.Actual))
	if a.Status == ack.Held {
		printFinding("Held", a.Reason)
	}
	if a.Errors == nil {
		return nil
	}
	for entry, err := range a.Errors {
		if err != nil {
			return err
		}
		for _, p := range entry.Problems {
			printFinding("Invalid", fmt.Sprintf("line %d: %s", p.Line, p.Message))
			return nil
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./\\:@+=,-]+$`)

// shellWord quotes a path for a command that may be pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// loadSchemas loads the schemas. Unless they are all in the flow's folder already, it plans a copy of each of their
// files under schema/, where the files keep their paths relative to each other.
func (i *initializer) loadSchemas() error {
	var named []string
	for _, schema := range i.schemas {
		name, err := filepath.Abs(schema)
		if err != nil {
			return err
		}
		named = append(named, filepath.ToSlash(name))
	}
	read := map[string][]byte{}
	schema, err := xsd.LoadAll(named, func(name string) ([]byte, error) {
		data, err := os.ReadFile(name)
		if err == nil {
			read[filepath.Clean(name)] = data
		}
		return data, err
	})
	if err != nil {
		return err
	}
	i.Schema = schema
	if !slices.ContainsFunc(named, func(name string) bool { return !within(i.dir, name) }) {
		for _, name := range named {
			i.SchemaPaths = append(i.SchemaPaths, slashPath(i.dir, name))
		}
		return nil
	}
	top := filepath.Dir(named[0])
	for name := range read {
		for !within(top, name) && top != filepath.Dir(top) {
			top = filepath.Dir(top)
		}
	}
	for name, data := range read {
		i.files[path.Join("schema", slashPath(top, name))] = data
	}
	for _, name := range named {
		i.SchemaPaths = append(i.SchemaPaths, path.Join("schema", slashPath(top, name)))
	}
	return nil
}

func slashPath(from, to string) string {
	relative, _ := filepath.Rel(from, to) // It is empty if no relative path leads there.
	return filepath.ToSlash(relative)
}

func within(dir, file string) bool { return filepath.IsLocal(slashPath(dir, file)) }

// write writes all the files. The flow comes last, so that after a failure the command can be run again.
func (i *initializer) write(flow string) error {
	for name, data := range i.files {
		if err := i.create(name, data); err != nil {
			return err
		}
	}
	schema, err := docs.ProgramFlowSchema()
	if err != nil {
		return err
	}
	err = i.create(propose.SchemaFile, schema)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return i.create(flowFile, []byte(flow))
}

// create writes a new file. A file that is there already is an error, unless it has the same content.
func (i *initializer) create(name string, data []byte) error {
	name = filepath.Join(i.dir, filepath.FromSlash(name))
	existing, err := os.ReadFile(name)
	if err == nil && slices.Equal(existing, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

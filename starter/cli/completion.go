package cli

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
	"example.com/tranche/internal/command/propose"
	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
	"example.com/tranche/service"
)

// maxCompletions bounds what one key press reads of the store.
const maxCompletions = 500

// addCompletion completes each command's arguments by the words of its usage line, and the values of its flags.
func addCompletion(root *cobra.Command) {
	oneOf := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	arguments := map[string]cobra.CompletionFunc{
		"DOC": completeDocuments, "FLOW": command.CompleteFlowFiles, "FILE": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		"DIR": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := map[string]cobra.CompletionFunc{
		"fanout": oneOf(flow.FanoutAuto, flow.FanoutEach, flow.FanoutPacked), "status": oneOf(ack.Statuses...), "kind": oneOf(propose.Kinds...),
		"schema": cobra.FixedCompletions([]string{"xsd"}, cobra.ShellCompDirectiveFilterFileExt), "flow": command.CompleteFlowFiles,
		"since": oneOf("1h", "24h", "7d"), "until": oneOf(), "key": oneOf(), "limit": oneOf(), "messages": oneOf(), "encoding": oneOf(),
		"dialect": oneOf("postgres", "mysql", "mariadb", "oracle"), "order": oneOf(), "target": completeTargets, "number": oneOf(), "part": oneOf(),
	}
	for _, cmd := range root.Commands() {
		var positions []cobra.CompletionFunc
		for word := range strings.FieldsSeq(cmd.Use) {
			complete := arguments[strings.Trim(word, "[].")]
			if complete != nil {
				positions = append(positions, complete)
			}
		}
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(positions) && !strings.Contains(cmd.Use, "...") || len(positions) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return positions[min(len(args), len(positions)-1)](cmd, args, typed)
		}
		for name, complete := range flags {
			if name == "flow" && cmd.Name() == "list" {
				complete = completeFlowNames
			}
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // This fails only where the command has no such flag.
		}
		if cmd.Name() == "replay" {
			_ = cmd.RegisterFlagCompletionFunc("name", completeFlowNames)
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(starter completion bash)\n  starter completion fish > ~/.config/fish/completions/starter.fish"
		// Without this a misspelt shell prints the help, which the shell would then run.
		completion.RunE = func(*cobra.Command, []string) error {
			return command.UsageError("name a shell: bash, zsh, fish or powershell")
		}
		completion.Args = cobra.ArbitraryArgs
	}
}

// someDocuments returns documents whose id begins with a prefix, newest first. It returns none if the store cannot be
// read.
func someDocuments(cmd *cobra.Command, prefix string) (documents []*document.Document) {
	s, err := service.Open(cmd.Context(), service.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil
	}
	defer func() { _ = s.Close() }()
	ids, _ := s.Engine.IDs(cmd.Context())
	for _, id := range ids {
		if !strings.HasPrefix(id, prefix) || len(documents) == maxCompletions {
			continue
		}
		if d, err := s.Engine.Document(cmd.Context(), id); err == nil {
			documents = append(documents, d)
		}
	}
	slices.SortFunc(documents, func(a, b *document.Document) int { return b.Submitted.Compare(a.Submitted) })
	return documents
}

func completeDocuments(cmd *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	for _, d := range someDocuments(cmd, typed) {
		ids = append(ids, cobra.CompletionWithDesc(d.ID, d.Flow+", "+d.Submitted.Local().Format("2 Jan 15:04")))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func completeFlowNames(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, d := range someDocuments(cmd, "") {
		names = append(names, d.Flow)
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeTargets offers the targets of the document that is named already.
func completeTargets(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	s, err := service.Open(cmd.Context(), service.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer func() { _ = s.Close() }()
	if d, err := s.Engine.Find(cmd.Context(), args[0]); err == nil {
		for _, target := range d.Revision.Plan.Targets {
			names = append(names, target.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

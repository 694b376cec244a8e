package cli

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// reportedAnyway are the incidents that a command prints in its own way.
var reportedAnyway = []string{"pieces are held", "duplicates were not sent again"}

// plainHandler logs as a sentence, for a person at a terminal.
type plainHandler struct {
	terminal *terminal
	level    slog.Level
}

func (h plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h plainHandler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	if slices.ContainsFunc(reportedAnyway, func(subject string) bool { return strings.HasSuffix(text, subject) }) {
		return nil
	}
	for attr := range record.Attrs {
		if attr.Key != "flow" {
			text += ": " + attr.Value.String()
		}
	}
	h.terminal.say("%s", text)
	return nil
}

func (h plainHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h plainHandler) WithGroup(string) slog.Handler { return h }

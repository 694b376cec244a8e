package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"example.com/tranche/internal/command"
)

// RunWorker is the whole worker command, with Go mappers that flows can call. It does not return.
func RunWorker(mappers map[string]Mapper) {
	var address, format string
	cmd := &cobra.Command{
		Use:   "worker [FLOW...]",
		Short: "Run Tranche's work until stopped",
		Long: "Run work until stopped, resume whatever is unfinished, and serve each named flow's source.\n" +
			"With no Temporal configured, the worker hosts the server and its web UI.",
		Example:           "  worker\n  worker flows/exchange.yaml flows/products.yaml --monitor 9464",
		ValidArgsFunction: command.CompleteFlowFiles,
		RunE: func(cmd *cobra.Command, paths []string) error {
			handler, err := logHandler(format)
			if err != nil {
				return err
			}
			s, err := Open(cmd.Context(), Options{Mappers: mappers, Logger: NewLogger(handler)})
			if err != nil {
				return err
			}
			err = s.work(cmd.Context(), paths, address)
			if cmd.Context().Err() != nil {
				err = nil // The next start takes up whatever the stop has cut short.
			}
			return errors.Join(err, s.Close())
		},
	}
	cmd.Flags().StringVar(&address, "monitor", os.Getenv("TRANCHE_MONITOR"),
		"serve /metrics, /healthz and /readyz on this `address`; a bare port is on loopback (TRANCHE_MONITOR)")
	cmd.Flags().StringVar(&format, "log-format", cmp.Or(os.Getenv("TRANCHE_LOG_FORMAT"), "text"), "text or json (TRANCHE_LOG_FORMAT)")
	command.Main(cmd)
}

func logHandler(format string) (slog.Handler, error) {
	options := &slog.HandlerOptions{Level: LogLevel(slog.LevelInfo)}
	switch format {
	case "text":
		return slog.NewTextHandler(os.Stderr, options), nil
	case "json":
		return slog.NewJSONHandler(os.Stderr, options), nil
	}
	return nil, command.UsageError("--log-format is text or json")
}

// work serves the named flows and all unfinished work until ctx ends. With no address, there is no monitor.
func (s *Service) work(ctx context.Context, paths []string, address string) error {
	files, err := s.openFlowFiles(paths)
	if err != nil {
		return err
	}
	if err := s.joinInboxes(ctx, files); err != nil {
		return err
	}
	m := &monitor{Service: s}
	if address != "" {
		stop, err := m.listen(address)
		if err != nil {
			return err
		}
		defer stop()
	}
	c, err := s.Cluster(ctx)
	if err != nil {
		return err
	}
	// A rebuilt database has neither schedules nor workflows, so the worker begins anew with it.
	for {
		untilRebuilt, cancel := c.UntilRebuilt(ctx)
		err := s.serveAll(untilRebuilt, files, m)
		rebuilt := untilRebuilt.Err() != nil && ctx.Err() == nil
		cancel()
		if !rebuilt {
			return err
		}
	}
}

func (s *Service) serveAll(ctx context.Context, files []*flowFile, m *monitor) error {
	// Each source stops by itself when ctx ends, so that all stop side by side, and before the documents' workers.
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, f := range files {
		if err := f.serve(ctx, f.flow); err != nil {
			return err
		}
		serving.Go(func() { f.follow(ctx) })
	}
	stopCleanUp, err := s.serveCleanUp(ctx)
	if err != nil {
		return err
	}
	serving.Go(func() {
		<-ctx.Done()
		stopCleanUp()
	})
	stopAttention, err := s.serveAttention()
	if err != nil {
		return err
	}
	serving.Go(func() {
		// A database on this machine may be new, or be that of an earlier release. A cluster's list waits for the clean-up.
		if s.cluster.Embedded {
			s.showAllTrouble(ctx)
		}
		<-ctx.Done()
		stopAttention()
	})

	m.ready.Store(true)
	s.Engine.Logger.Info("the worker is ready", "ui", s.cluster.UI().URL, "data", s.DataDir)
	err = s.takeOver(ctx)
	m.ready.Store(false)
	s.Engine.Logger.Info("the worker is stopping")
	return err
}

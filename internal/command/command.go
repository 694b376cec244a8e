// Package command is what the starter and the worker have in common as processes: signals, exit statuses, the version
// and the memory settings. It promises that a failure is shown once, and that its exit status says what kind it is.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // A flow's time zone must not depend on what the machine has installed.

	"github.com/spf13/cobra"

	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/flow"
)

// Exit is an exit status whose cause has already been shown.
type Exit int

// The exit statuses other than success.
const (
	Failure    Exit = 1
	Usage      Exit = 2
	Incomplete Exit = 3
)

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// ForStatus returns the exit status for a document's status, or nil.
func ForStatus(status string) error {
	switch status {
	case ack.Partial, ack.Held:
		return Incomplete
	case ack.Refused, ack.Cancelled:
		return Failure
	default:
		return nil
	}
}

// UsageError is wrong usage that only a command itself can tell.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// maxStopTime is how long a command may take to stop after an interrupt.
const maxStopTime = 15 * time.Second

// Main runs a command until it returns or is interrupted, and exits. A second interrupt ends the process at once.
func Main(root *cobra.Command) {
	tuneRuntime()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		// Nothing is lost by exiting at any point, so a step that is stuck need not be waited for.
		time.AfterFunc(maxStopTime, func() { os.Exit(int(Failure)) })
	})
	// parsed becomes true once cobra has accepted the command line. Any error before that is one of usage.
	parsed := false
	root.Version = version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		os.Exit(0)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	} else if !parsed {
		err = UsageError(err.Error())
	}
	os.Exit(int(explain(cmd, err)))
}

// explain shows why a command failed, unless it has done so itself, and returns the exit status.
func explain(cmd *cobra.Command, err error) Exit {
	status, shown := errors.AsType[Exit](err)
	if shown {
		return status
	}
	cmd.PrintErrf("%s: %v\n", cmd.Root().Name(), err)
	wrong, inFlow := errors.AsType[*flow.Error](err)
	if inFlow {
		if slices.Contains(cmd.Flags().Args(), wrong.At.File) {
			cmd.PrintErr(flowHint(cmd, wrong.At))
		}
		return Usage
	}
	_, inUsage := errors.AsType[UsageError](err)
	if inUsage {
		cmd.PrintErrf("Usage: %s\n%s --help says more.\n", cmd.UseLine(), cmd.CommandPath())
		return Usage
	}
	return Failure
}

// flowHint returns advice for an argument that was read as a flow but does not look like one, or "". It may be the
// flow's folder, or a document.
func flowHint(cmd *cobra.Command, at flow.Position) string {
	inside := filepath.Join(at.File, "flow.yaml")
	if _, err := os.Stat(inside); err == nil {
		return "Did you mean " + inside + "?\n"
	}
	extension := strings.TrimPrefix(filepath.Ext(at.File), ".")
	if slices.Contains(flowExtensions, extension) || extension == "" && at.Line > 1 {
		return ""
	}
	return fmt.Sprintf("%s stands in the place of FLOW, which is a YAML file.\nUsage: %s\n", at.File, cmd.UseLine())
}

var flowExtensions = []string{"yaml", "yml"}

// CompleteFlowFiles has the shell offer YAML files.
var CompleteFlowFiles = cobra.FixedCompletions(flowExtensions, cobra.ShellCompDirectiveFilterFileExt)

// released is the version of a release. The release build sets it through the linker.
var released string

func version() string {
	if released != "" {
		return released
	}
	build, ok := debug.ReadBuildInfo()
	if ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/launch"
	"github.com/winnow/winnow/internal/frontend/mcp"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/frontend/walk"
	"github.com/winnow/winnow/internal/redact"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newRun) }

// lastLineTimeout bounds how long the exit waits for the account.
const lastLineTimeout = 5 * time.Second

const flagOrder = "Winnow's flags go before the agent's name, and the agent's after it"

func newRun(e *env) *cobra.Command {
	var opts launch.Options
	cmd := &cobra.Command{
		Use:     "run [flags] " + strings.Join(launch.Agents(), "|") + " [ARGUMENT...]",
		GroupID: groupUse,
		Short:   "Start a coding agent with Winnow between it and its model",
		Long: `Start a coding agent with Winnow between it and its model.

Its conversation is compacted when that pays, it gets Winnow's MCP tools, and what
earlier runs in this project found can be recalled. It keeps its own login and
upstream, and none of its files is edited.

` + flagOrder + ".",
		Example:    "  winnow run claude\n  winnow run codex exec \"fix the failing test\"\n  winnow run --budget 60000 opencode",
		ValidArgs:  launch.Agents(),
		SuggestFor: launch.Agents(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || !slices.Contains(launch.Agents(), args[0]) {
				return fmt.Errorf("run needs the name of an agent: %s", strings.Join(launch.Agents(), ", "))
			}
			return nil
		},
	}
	cmd.RunE = e.run(func(ctx context.Context, c *client.Client, args []string) error {
		opts.Agent, opts.Args = args[0], args[1:]
		if err := e.describeRun(cmd, &opts); err != nil {
			return err
		}
		result, err := launch.Run(c, opts)
		if err != nil {
			return err
		}
		e.note(result.Notes...)
		if result.ExitCode != 0 && slices.ContainsFunc(opts.Args, func(arg string) bool { return isFlagOf(cmd, arg) }) {
			e.note(flagOrder)
		}
		e.tellSavings(context.WithoutCancel(ctx), c, result.ID) // a signal was meant for the agent
		return exitCode(result.ExitCode)
	})
	cmd.Flags().SetInterspersed(false)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if errors.As(err, new(*pflag.NotExistError)) {
			return fmt.Errorf("%w: %s", err, flagOrder)
		}
		return err
	})
	budgetFlag(cmd, &opts.Budget, "none: compact when that pays")
	userFlag(cmd, &opts.User)
	return cmd
}

// isFlagOf reports whether arg is the long form of one of a command's own flags.
func isFlagOf(cmd *cobra.Command, arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	name, long := strings.CutPrefix(name, "--")
	return long && name != "help" && cmd.LocalNonPersistentFlags().Lookup(name) != nil
}

// describeRun gives the proxy and MCP the same store, user and project.
func (e *env) describeRun(cmd *cobra.Command, opts *launch.Options) error {
	cfg, err := e.config()
	if err != nil {
		return err
	}
	redactor, err := redact.New(redact.Options(cfg.Redact))
	if err != nil {
		return err
	}
	opts.Models, opts.Redact = cfg.Models, redactor.Message
	self, err := os.Executable()
	if err != nil {
		return err
	}
	here, err := walk.Resolve(".")
	if err != nil {
		return err
	}
	opts.MCP = []string{self, "mcp", "--user=" + opts.User}
	if e.address() == "" {
		opts.MCP = append(opts.MCP, "--data="+cfg.Data)
	}
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
		if f.Changed && f.Name != "data" && f.Name != "json" {
			opts.MCP = append(opts.MCP, "--"+f.Name+"="+f.Value.String())
		}
	})
	if opts.Project, opts.User = mcp.ProjectOf(here); opts.Project != "" {
		opts.MCP = append(opts.MCP, "--project="+opts.Project)
		return nil
	}
	// Any other folder is not indexed, but what is said in it is still its own.
	opts.Project, opts.User = here, upload.ProjectName(here)
	opts.MCP = append(opts.MCP, "--local-user="+opts.User)
	return nil
}

// tellSavings prints a run's last line.
func (e *env) tellSavings(ctx context.Context, c *client.Client, run string) {
	ctx, cancel := context.WithTimeout(ctx, lastLineTimeout)
	defer cancel()
	reply, err := c.GetSavings(ctx, &winnowv1.GetSavingsRequest{Run: run})
	switch total := reply.GetTotal(); {
	case err != nil:
		e.note("what this run spent is not known: " + plain(err))
	case total.GetCalls() == 0:
		e.tellf("%s no call of a model was answered through Winnow.\n", e.stderr.bold("winnow:"))
	default:
		e.tellf("%s %s\n", e.stderr.bold("winnow:"), savingsLine(total))
	}
}

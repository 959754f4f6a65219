package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/agent"
	"github.com/winnow/winnow/internal/frontend/agent/permit"
	"github.com/winnow/winnow/internal/frontend/agent/spec"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newAgent) }

// agentCommand is one use of "winnow agent".
type agentCommand struct {
	*env
	opts                  agent.Options
	file, trace, rollback string
	list, writeSummaries  bool
	limits                spec.Limits
	budget                *int32
	console               *console
}

func newAgent(e *env) *cobra.Command {
	a := &agentCommand{env: e, opts: agent.Options{Dir: ".", DefaultModel: defaultModel}}
	cmd := &cobra.Command{
		Use:     "agent [TASK]",
		GroupID: groupUse,
		Short:   "Run a coding and research agent in this folder",
		Long: `Run a coding and research agent in this folder. Without TASK, talk with it.

The model is at OPENAI_BASE_URL, with the key in OPENAI_API_KEY. The agent asks
before it writes a file or runs a command; without a terminal, what it would ask
about is refused unless --allow names it. Its answer goes to standard output, and
it exits 0 only when done.`,
		Example: `  winnow agent "fix the failing test" --verify "go test ./..." --allow shell,edit,write
  winnow agent "how does retry work?" --model qwen3 --budget 16000
  winnow agent --resume
  winnow agent --rollback edit-3`,
		PreRunE: a.check,
		RunE:    e.run(a.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&a.opts.Model, "model", "m", "", "the model's `name` (default: the agent's own, else "+defaultModel+")")
	choiceFlag(cmd, (*string)(&a.opts.Format), "format", "the `API` to call, openai (Chat Completions) or responses (default: by the model)", "openai", "responses")
	budgetFlag(cmd, &a.budget, defaultBudgetHelp)
	flags.StringVar(&a.opts.Verify, "verify", "", "a `command` that must pass before the run is done")
	flags.BoolVar(&a.writeSummaries, "write-summaries", false, "have the model write the summaries of a long run, in calls of their own")
	flags.Func("allow", "run these without asking: a `rule` such as shell, edit,write or 'shell(go test *)' (repeatable)", ruleFlag(&a.opts.Allow))
	flags.Func("deny", "never run what this `rule` matches (repeatable)", ruleFlag(&a.opts.Deny))
	flags.StringVar(&a.opts.Agent, "agent", "", "the `name` of the agent to run (default: main)")
	flags.StringVar(&a.file, "agent-file", "", "read agents, hooks and MCP servers from this TOML `file`")
	flags.IntVar(&a.limits.Steps, "max-steps", 0, "stop after this `number` of model calls (default: 300)")
	flags.Float64Var(&a.limits.Cost, "max-cost", 0, "stop once this many `dollars` are spent")
	flags.DurationVar(&a.limits.Time.Duration, "max-time", 0, "stop after this `time`, such as 20m")
	flags.StringVarP(&a.opts.Session, "session", "s", "", "the run's `name` (default: a new one, or this folder's latest)")
	flags.BoolVar(&a.opts.Resume, "resume", false, "carry on a run, with TASK as the next message if there is one")
	flags.BoolVar(&a.list, "checkpoints", false, "list a run's checkpoints")
	flags.StringVar(&a.rollback, "rollback", "", "take a run and the files it edited back to this `checkpoint`")
	flags.StringVar(&a.trace, "trace", "", "append the trace to this `file` (default: one in the data folder)")
	cmd.MarkFlagsMutuallyExclusive("resume", "checkpoints", "rollback")
	return cmd
}

// ruleFlag takes one rule, or several names of tools with commas between them.
func ruleFlag(rules *[]string) func(string) error {
	return func(text string) error {
		given := []string{text}
		if !strings.Contains(text, "(") {
			given = strings.Split(text, ",")
		}
		*rules = append(*rules, given...)
		_, err := permit.Parse(permit.Allow, "", given...)
		return err
	}
}

func (a *agentCommand) check(cmd *cobra.Command, args []string) (err error) {
	a.console = newConsole(cmd.Context(), a.env)
	usesOldRun := a.list || a.rollback != ""
	a.opts.Resume = a.opts.Resume || usesOldRun
	switch task := strings.TrimSpace(strings.Join(args, "")); {
	case usesOldRun && len(args) > 0:
		return usageErrorf("--checkpoints and --rollback take no task")
	case task == "" && !a.opts.Resume && a.console.lines == nil:
		return usageErrorf("agent needs a task, or a terminal to talk on")
	case a.limits.Steps < 0 || a.limits.Cost < 0 || a.limits.Time.Duration < 0:
		return usageErrorf("a limit cannot be negative")
	}
	if a.opts.Spec, err = spec.Load(a.file); err != nil {
		return err
	}
	limits := &a.opts.Spec.Limits
	given := cmd.Flags().Changed
	if given("max-steps") {
		limits.Steps = a.limits.Steps
	}
	if given("max-cost") {
		limits.Cost = a.limits.Cost
	}
	if given("max-time") {
		limits.Time = a.limits.Time
	}
	if given("write-summaries") {
		a.opts.WriteSummaries = &a.writeSummaries
	}
	if a.budget != nil {
		a.opts.Budget = *a.budget
	}
	a.opts.URL = os.Getenv("OPENAI_BASE_URL")
	a.opts.Key = os.Getenv("OPENAI_API_KEY")
	if a.opts.URL == "" && a.opts.Key == "" && !usesOldRun {
		return errors.New("there is no model to call: set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
	}
	return nil
}

func (a *agentCommand) run(ctx context.Context, c *client.Client, args []string) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	a.opts.Data = cfg.Data
	a.opts.Models = cfg.Models
	if cache, err := os.UserCacheDir(); err == nil {
		a.opts.Cache = filepath.Join(cache, "winnow", "sandbox")
	}
	a.opts.Observe = a.console.observe
	a.opts.Stream = a.console.stream
	if a.console.lines != nil {
		a.opts.Ask = a.console.ask
	}
	run, err := agent.Open(ctx, c, a.opts)
	if err != nil {
		return err
	}
	defer run.Close()
	switch {
	case a.list:
		return a.listCheckpoints(ctx, run)
	case a.rollback != "":
		return a.rollBack(ctx, run)
	}

	user, session := run.Session()
	trace, err := a.openTrace(session)
	if err != nil {
		return fmt.Errorf("open the trace: %w", err)
	}
	defer trace.Close()
	a.console.trace = json.NewEncoder(trace)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go keepAlive(ctx, c, user)

	start := time.Now()
	answer, err := a.converse(ctx, run, strings.TrimSpace(strings.Join(args, " ")))
	run.EndSummaries()
	a.console.summarize(run.Usage(), time.Since(start), err == nil)
	a.tellf("%s\n", a.stderr.dim(safeLine(fmt.Sprintf("session %s of user %s; trace in %s", session, user, a.trace))))
	if a.json {
		return errors.Join(err, a.printJSON(map[string]any{"done": err == nil, "answer": answer, "user": user, "session": session, "usage": run.Usage(), "trace": a.trace}))
	}
	return err
}

// converse takes one turn or, on a terminal and without a task, as many as the user likes.
func (a *agentCommand) converse(ctx context.Context, run *agent.Agent, message string) (answer string, err error) {
	interactive := message == "" && a.console.lines != nil
	if !interactive || a.opts.Resume {
		answer, err = run.Turn(ctx, message)
		a.console.answer(answer)
	}
	for interactive && ctx.Err() == nil {
		if err != nil {
			a.tellf("%s %s\n", a.stderr.red("stopped:"), safeText(plain(err)))
		}
		message, interactive = a.console.prompt()
		if interactive {
			answer, err = run.Turn(ctx, message)
			a.console.answer(answer)
		}
	}
	return answer, err
}

// keepAlive keeps a background owner from exiting as idle during a long command or
// while the user thinks.
func keepAlive(ctx context.Context, c *client.Client, user string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
			_, _ = c.ListSessions(ctx, &winnowv1.ListSessionsRequest{User: user, Limit: 1}) // the next real call reports a failure
		}
	}
}

func (a *agentCommand) openTrace(session string) (*os.File, error) {
	if a.trace == "" {
		a.trace = filepath.Join(a.opts.Data, "traces", session+".jsonl")
		if err := os.MkdirAll(filepath.Dir(a.trace), 0o700); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(a.trace, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (a *agentCommand) listCheckpoints(ctx context.Context, run *agent.Agent) error {
	list, err := run.Checkpoints(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"checkpoints": list})
	}
	rows := [][]string{a.stdout.heading("CHECKPOINT", "TIME", "BEFORE CHANGING")}
	for _, c := range list {
		rows = append(rows, []string{safeLine(c.Name), c.Time.Local().Format(time.DateTime), safeLine(c.Path)})
	}
	a.stdout.table("lll", rows)
	return a.stdout.err
}

func (a *agentCommand) rollBack(ctx context.Context, run *agent.Agent) error {
	paths, err := run.Rollback(ctx, a.rollback)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"restored": append([]string{}, paths...)})
	}
	for _, path := range paths {
		a.stdout.printf("%s\n", safeLine(path))
	}
	a.tellf("Restored %s. What commands changed is left as it is. Carry on with --resume.\n", plural(len(paths), "file"))
	return a.stdout.err
}

func (a *agentCommand) printJSON(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	a.stdout.printf("%s\n", safeJSON(string(data)))
	return a.stdout.err
}

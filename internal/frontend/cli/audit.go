package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/audit"
	"github.com/winnow/winnow/internal/frontend/transcript"
)

func init() { register(newAudit) }

func newAudit(e *env) *cobra.Command {
	var from transcriptFlags
	var opts audit.Options
	var limit *int32
	var last uint16
	cmd := &cobra.Command{
		Use:     "audit [FILE]",
		GroupID: groupUse,
		Short:   `Show what "winnow run" would have saved, and where a conversation's tokens went`,
		Long: `Show what "winnow run" would have saved, and where a conversation's tokens went.

With no FILE, it reads the latest logs of Claude Code, Codex and opencode. FILE is
one log of Claude Code or Codex, or a list of messages or a request's body (Chat
Completions, Responses or Anthropic's Messages), as JSON or JSON Lines. No model
is called, and no text stays stored.

For who changed or deleted what, see "winnow audit-log".`,
		Example: "  winnow audit\n  winnow audit ~/.claude/projects/PROJECT/SESSION.jsonl\n  winnow audit run.json --budget 16000",
		Args:    cobra.MaximumNArgs(1),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			cfg, err := e.config()
			if err != nil {
				return err
			}
			opts.Models = cfg.Models
			opts.Progress = func(done, total int) { e.showStage("replaying", done, total) }
			if limit != nil {
				opts.Budget = int(*limit)
			}
			if len(args) == 0 {
				return e.auditLogs(ctx, c, int(last), opts)
			}
			return e.auditFile(ctx, c, args[0], from, opts)
		}),
	}
	from.add(cmd)
	budgetFlag(cmd, &limit, "none: compact when that pays")
	transcriptModelFlag(cmd, &opts.Model)
	cmd.Flags().Uint16Var(&last, "last", 20, "with no FILE, audit this `number` of conversations; 0 for all")
	return cmd
}

func (e *env) auditFile(ctx context.Context, c *client.Client, name string, from transcriptFlags, opts audit.Options) error {
	t, err := e.readTranscript(name, from)
	if err != nil {
		return err
	}
	opts.Model = cmp.Or(opts.Model, t.Model, defaultModel)
	if model, _ := budget.LookupModel(opts.Model, opts.Models); model.Window == 0 {
		opts.Budget = cmp.Or(opts.Budget, unknownModelBudget)
	}
	report, err := audit.Run(ctx, c, t, opts)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if n, err := audit.ThroughWinnow(ctx, c, t); err == nil && n > 0 {
		defer e.note(plural(n, "call") + ` went through Winnow already, so the forecast means little: see "winnow savings"`)
	}
	return e.showValue(report, func(out *output) { printAudit(out, report) })
}

// unknownModelBudget stands in for a window that the table of models lacks.
const unknownModelBudget = 32000

func (e *env) auditLogs(ctx context.Context, c *client.Client, last int, opts audit.Options) error {
	logs, folders, err := transcript.Find(ctx)
	if err != nil {
		e.note(err.Error())
	}
	survey, err := audit.RunAll(ctx, c, logs, cmp.Or(last, len(logs)), opts)
	if err != nil {
		return err
	}
	for _, why := range survey.Skipped {
		e.note("skipped " + why)
	}
	if survey.ThroughWinnow > 0 {
		e.note("left out " + plural(survey.ThroughWinnow, "call") + ` that went through Winnow: see "winnow savings"`)
	}
	if len(survey.Conversations) == 0 && (survey.ThroughWinnow == 0 || len(survey.Skipped) > 0) {
		return fmt.Errorf("there is no log to audit in %s: name a file instead", strings.Join(folders, ", "))
	}
	return e.showValue(survey, func(out *output) { printSurvey(out, survey) })
}

func printSurvey(out *output, s audit.Survey) {
	if len(s.Conversations) == 0 {
		return
	}
	rows := [][]string{out.heading("Last used", "agent", "folder", "calls", "with Winnow (forecast)", "spent", "saved")}
	for _, c := range s.Conversations {
		row := []string{c.Modified.Format("2006-01-02 15:04"), c.Agent, safeLine(filepath.Base(c.Folder)), commas(c.Calls)}
		rows = append(rows, append(row, costCells(out, c.Winnow.Cost, c.Recorded.Cost)...))
	}
	out.table("lllrrrr", rows)
	if s.Spent > 0 {
		out.printf("\n%s cost %s at list prices. The forecast for \"winnow run\" is %s: %s.\n",
			plural(len(s.Conversations), "conversation"), money(s.Spent), money(s.Forecast), outcome(s.Forecast, s.Spent))
	}
}

func printAudit(out *output, r audit.Report) {
	out.printf("%s  %s and %s, counted for %s\n\n", out.bold("Audit"), plural(r.Messages, "message"), plural(r.Calls, "call"), safeLine(r.Model))
	rows := [][]string{out.heading("Sending everything on each call", "tokens")}
	for _, use := range r.Uses {
		if use.Tokens > 0 {
			rows = append(rows, []string{use.Kind, commas(use.Tokens), percent(use.Tokens, r.Whole.Tokens), out.cyan(gauge(use.Tokens, r.Whole.Tokens, 20))})
		}
	}
	out.table("lrrl", rows)

	if len(r.Costliest) > 0 {
		rows = [][]string{nil, out.heading("Costliest output", "tokens", "times sent", "of the call")}
		for _, o := range r.Costliest {
			call := fmt.Sprintf("%.60s", strings.Join(strings.Fields(o.Call), " "))
			rows = append(rows, []string{fmt.Sprint("message ", o.Position), commas(o.Tokens), commas(o.Sent), safeLine(call)})
		}
		out.table("lrrl", rows)
	}

	rows = [][]string{nil, out.heading("All calls", "tokens", "cached", "cache breaks", "largest", "cost")}
	if r.Budget > 0 {
		rows[1] = append(rows[1], out.heading("over "+commas(r.Budget))...)
	}
	add := func(name string, b audit.Bill) {
		row := []string{name, commas(b.Tokens), percent(b.Cached, b.Tokens), commas(b.CacheBreaks), commas(b.Largest), dollars(b.Cost), commas(b.OverBudget)}
		rows = append(rows, row[:len(rows[1])])
	}
	direct := r.Direct()
	if r.Recorded != nil {
		add("as the provider reported", direct)
	} else {
		add("sending everything", direct)
	}
	add(out.bold("Winnow (forecast)"), r.Winnow)
	out.table("lrrrrrr", rows)

	if direct.Cost == 0 {
		out.printf("\nThe model's prices are not known, and fewer tokens need not cost less: name a model with --model.\n")
		return
	}
	out.printf("\nWith Winnow it would have cost %.0f%% as much: %s.\n", 100*r.Winnow.Cost/direct.Cost, outcome(r.Winnow.Cost, direct.Cost))
}

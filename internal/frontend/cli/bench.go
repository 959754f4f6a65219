package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/winnow/winnow/benchmarks"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/frontend/owner"
)

func init() { register(newBench) }

// A suite is a subcommand of bench.
type suite struct {
	use, short, example string
	// flags adds those that not every suite has.
	flags func(*pflag.FlagSet, *benchmarks.Options)
	run   func(context.Context, *client.Client, string, benchmarks.Options) (*benchmarks.Report, error)
}

var suites = []suite{
	{
		use: "ranking FOLDER", short: "nDCG@10 on a folder in BEIR's layout",
		example: "data/scifact --split train --system winnow,no-all",
		run:     benchmarks.Ranking,
		flags: func(f *pflag.FlagSet, o *benchmarks.Options) {
			f.StringVar(&o.Split, "split", "test", "judge by qrels/`NAME`.tsv")
		},
	},
	{
		use: "code FOLDER", short: "nDCG@10 by file on repositories",
		example: "data/code --checkouts ~/src",
		run:     benchmarks.Code,
		flags: func(f *pflag.FlagSet, o *benchmarks.Options) {
			halfFlag(f, o)
			checkoutsFlag(f, o)
		},
	},
	{
		use: "everyday FOLDER", short: "Needs met on real manuals, for questions as people type them",
		example: "data/everyday --checkouts ~/src",
		run:     benchmarks.Everyday,
		flags: func(f *pflag.FlagSet, o *benchmarks.Options) {
			budgetFlags(f, o, 2000)
			checkoutsFlag(f, o)
		},
	},
	{
		use: "followups FOLDER", short: "Evidence for a conversation's latest message, in a budget beyond its own",
		example: "data/followups --budget 1000,2000",
		run:     benchmarks.Followups,
		flags:   func(f *pflag.FlagSet, o *benchmarks.Options) { promptFlags(f, o, 2000) },
	},
	{
		use: "chunking FOLDER", short: "Evidence in the budget on documents, and tokens spent off topic",
		example: "data/chunking --budget 500,1000",
		run:     benchmarks.Chunking,
		flags:   func(f *pflag.FlagSet, o *benchmarks.Options) { promptFlags(f, o, 1000) },
	},
	{
		use: "locomo PATH", short: "Evidence in the budget on LoCoMo's conversations",
		example: "data/locomo --half tune --budget 2000",
		run:     benchmarks.LoCoMo, flags: conversationFlags,
	},
	{
		use: "longmemeval PATH", short: "Evidence in the budget on LongMemEval's chat histories",
		example: "data/longmemeval --system keywords,bm25 --answer-model gpt-4o-mini",
		run:     benchmarks.LongMemEval, flags: conversationFlags,
	},
	{
		use: "people PATH", short: "Needs met from a user's own chats, with stale prompts and waste",
		example: "data/everyday --budget 300,600",
		run:     benchmarks.People,
		flags:   func(f *pflag.FlagSet, o *benchmarks.Options) { promptFlags(f, o, 600) },
	},
	{
		use: "preferences PATH", short: "Evidence of a stated preference, for a request that does not name it",
		example: "data/preferences --half held-out",
		run:     benchmarks.Preferences,
		flags:   func(f *pflag.FlagSet, o *benchmarks.Options) { promptFlags(f, o, 1000) },
	},
}

func halfFlag(f *pflag.FlagSet, o *benchmarks.Options) {
	f.StringVar(&o.Half, "half", "", "ask only one `half` of the questions: tune or held-out")
}

func checkoutsFlag(f *pflag.FlagSet, o *benchmarks.Options) {
	f.StringVar(&o.Checkouts, "checkouts", ".", "the `folder` that holds each repository under its name")
}

func promptFlags(f *pflag.FlagSet, o *benchmarks.Options, budgets ...int) {
	halfFlag(f, o)
	budgetFlags(f, o, budgets...)
}

func budgetFlags(f *pflag.FlagSet, o *benchmarks.Options, budgets ...int) {
	f.IntSliceVar(&o.Budgets, "budget", budgets, "the sizes of prompt to ask for, in `tokens`")
	f.StringVar(&o.Model, "model", defaultModel, "count tokens as this `model` does")
}

func conversationFlags(f *pflag.FlagSet, o *benchmarks.Options) {
	promptFlags(f, o, 1000, 2000, 4000)
	f.StringVar(&o.Chat.Model, "answer-model", "", "have this `model` at OPENAI_BASE_URL answer from every prompt")
	f.StringVar(&o.Chat.Judge, "judge-model", "", "have this `model` judge the answers, not the one that gave them")
}

func newBench(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench SUITE DATA",
		GroupID: groupUse,
		Short:   "Measure retrieval and compaction on public data, beside baselines",
		Long: `Measure retrieval and compaction on public data, beside baselines.

A suite runs on a scratch store that is removed afterwards. Embedding takes
minutes, so to run one again, keep a store for it with --data or --addr.`,
		Example: "  winnow bench ranking data/scifact\n  winnow bench chunking data/chunking --data /tmp/bench --json",
	}
	for _, s := range suites {
		cmd.AddCommand(newSuite(e, s))
	}
	cmd.AddCommand(newReplay(e), newHandover(e), newQuestions(e))
	return cmd
}

func newSuite(e *env, s suite) *cobra.Command {
	var opts benchmarks.Options
	name, _, _ := strings.Cut(s.use, " ")
	cmd := &cobra.Command{
		Use:   s.use,
		Short: s.short,
		Long: s.short + `.

Each row is a system:
  winnow             the server as it comes
  keywords, vectors  the same with one index alone
  rerank             the same with the cross-encoder
  no-SIGNAL          the same without a ranking signal; "+" combines these five
  bm25, cosine       one index with no ranking signals
  fusion, recent     both by rank, and the latest turns (conversations only)`,
		Example: "  winnow bench " + name + " " + s.example,
		Args:    cobra.MatchAll(needs("its data"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Progress = e.showStage
			return e.onBenchStore(cmd, func(ctx context.Context, c *client.Client) error {
				report, err := s.run(ctx, c, args[0], opts)
				if err != nil {
					return err
				}
				return e.showReport(report)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Systems, "system", nil, "measure these `systems`, not the usual ones")
	flags.BoolVar(&opts.NoWait, "no-wait", false, "start asking without waiting for vectors")
	flags.IntVarP(&opts.Limit, "limit", "n", 0, "ask only so many questions, spread evenly")
	s.flags(flags, &opts)
	return cmd
}

// onBenchStore runs f on a scratch store, unless a flag names another. The
// environment does not count: it names the store that the user works in.
func (e *env) onBenchStore(cmd *cobra.Command, f func(context.Context, *client.Client) error) (err error) {
	ctx := cmd.Context()
	if e.addr == "" && *e.settings["data"] == "" {
		var dir string
		if dir, err = os.MkdirTemp("", "winnow-bench-"); err != nil {
			return err
		}
		*e.settings["data"] = dir
		defer func() {
			stopped := owner.Stop(context.WithoutCancel(ctx), dir)
			if errors.Is(stopped, owner.ErrNotRunning) {
				stopped = nil
			}
			err = errors.Join(err, stopped, os.RemoveAll(dir))
		}()
	}
	c, err := e.connect(ctx)
	if err != nil {
		return err
	}
	err = f(ctx, c)
	if wrong, ok := errors.AsType[*fault.Error](err); ok && wrong.Kind == fault.Invalid {
		return usageErrorf("%w", err)
	}
	return err
}

func (e *env) showStage(stage string, done, total int) {
	e.progress.set(taskWork, fmt.Sprintf("%s %s %s of %s", safeLine(stage), gauge(done, total, 20), commas(done), commas(total)))
}

func (e *env) showReport(report *benchmarks.Report) error {
	return e.showValue(report, func(out *output) {
		var b strings.Builder
		_ = report.WriteTable(&b) // writing to a strings.Builder cannot fail
		out.printf("%s", safeText(b.String()))
	})
}

// showValue is show for a result that is not a message of the API.
func (e *env) showValue(value any, human func(out *output)) error {
	e.progress.clear()
	if !e.json {
		human(e.stdout)
		return e.stdout.err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	e.stdout.printf("%s\n", safeJSON(string(data)))
	return e.stdout.err
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newSavings) }

// shownRuns is how many runs are listed for people. The JSON has them all.
const shownRuns = 20

// breakCauses are the causes of [winnowv1.CacheBreak], in words.
var breakCauses = map[string]string{
	"compaction":   "Winnow compacted",
	"rewrite":      "Winnow sent earlier turns differently",
	"model":        "the model was changed",
	"tools":        "the agent changed its tools",
	"instructions": "the agent changed its instructions",
	"history":      "the agent rewrote its history",
	"expired":      "it expired in a pause",
	"unknown":      "nothing that Winnow saw",
}

func newSavings(e *env) *cobra.Command {
	req := &winnowv1.GetSavingsRequest{}
	var days uint16
	cmd := &cobra.Command{
		Use:     "savings",
		GroupID: groupUse,
		Short:   `Show what agents spent and saved under "winnow run"`,
		Long: `Show what agents spent and saved under "winnow run", by day, project and run.

Spending is the usage that the provider reported, at its list prices. The cost
without Winnow is an estimate: the same calls with their whole history, under the
same rules of the cache.`,
		Example: "  winnow savings\n  winnow savings --days 1 --json",
		Args:    cobra.NoArgs,
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			if days > 0 {
				year, month, day := time.Now().Date()
				req.Since = timestamppb.New(time.Date(year, month, day+1-int(days), 0, 0, 0, 0, time.Local))
			}
			reply, err := c.GetSavings(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { printSavings(out, reply) })
		}),
	}
	cmd.Flags().Uint16Var(&days, "days", 30, "go back this `number` of days, today among them; 0 for all")
	cmd.Flags().StringVar(&req.Run, "run", "", "show only the run with this `id`")
	return cmd
}

func printSavings(out *output, r *winnowv1.GetSavingsResponse) {
	total := r.GetTotal()
	if total.GetCalls() == 0 {
		out.printf("No calls to show. Start an agent with \"winnow run\", or see what it would have saved with \"winnow audit\".\n")
		return
	}
	var rows [][]string
	section := func(title string, list []*winnowv1.Savings, name func(*winnowv1.Savings) string) {
		rows = append(rows, out.heading(title, "calls", "spent", "without (estimate)", "saved"))
		for _, s := range list {
			rows = append(rows, append([]string{safeLine(name(s)), commas(s.GetCalls())}, costCells(out, s.GetSpent().GetCost(), s.GetDirect().GetCost())...))
		}
		rows = append(rows, nil)
	}
	section("Day", r.GetDays(), (*winnowv1.Savings).GetName)
	section("Project", r.GetProjects(), (*winnowv1.Savings).GetName)
	section("Run", r.GetRuns()[:min(len(r.GetRuns()), shownRuns)], func(s *winnowv1.Savings) string {
		return fmt.Sprintf("%s  %s  %s", s.GetName(), s.GetStarted().AsTime().Local().Format("01-02 15:04"), s.GetAgent())
	})
	out.table("lrrrr", rows)

	if breaks := total.GetCacheBreaks(); len(breaks) > 0 {
		rows = [][]string{out.heading("What broke the cache", "calls", "tokens", "cost")}
		for _, b := range breaks {
			rows = append(rows, []string{cmp.Or(breakCauses[b.GetCause()], safeLine(b.GetCause())), commas(b.GetCalls()), commas(b.GetTokens()), money(b.GetCost())})
		}
		out.table("lrrr", append(rows, nil))
	}
	out.printf("%s\n", savingsLine(total))
}

// costCells are what was spent, what would have been, and the difference.
func costCells(out *output, spent, direct float64) []string {
	if direct == 0 {
		return []string{"no price", "", ""}
	}
	saved := fmt.Sprintf("%s (%.0f%%)", money(math.Abs(direct-spent)), 100*math.Abs(1-spent/direct))
	if isLoss(spent, direct) {
		saved = out.red("lost " + saved)
	}
	return []string{money(spent), money(direct), saved}
}

// isLoss ignores what only rounding makes.
func isLoss(spent, direct float64) bool { return spent-direct >= 0.00005 }

// savingsLine sums some calls up in a sentence.
func savingsLine(s *winnowv1.Savings) string {
	spent, direct := s.GetSpent(), s.GetDirect()
	calls := plural(s.GetCalls(), "call")
	if s.GetUnpricedCalls() == s.GetCalls() {
		return fmt.Sprintf("%s sent %s tokens, against an estimated %s without Winnow; the model's prices are not known.",
			calls, commas(spent.GetInputTokens()), commas(direct.GetInputTokens()))
	}
	if s.GetUnpricedCalls() > 0 {
		calls += fmt.Sprintf(" (%s with no known price)", commas(s.GetUnpricedCalls()))
	}
	return fmt.Sprintf("%s cost %s at list prices, against an estimated %s without Winnow: %s.",
		calls, money(spent.GetCost()), money(direct.GetCost()), outcome(spent.GetCost(), direct.GetCost()))
}

// outcome says what was saved or lost.
func outcome(spent, direct float64) string {
	verb := "a saving"
	if isLoss(spent, direct) {
		verb = "a loss"
	} else if !isLoss(direct, spent) {
		return "no saving"
	}
	return fmt.Sprintf("%s of %s (%.0f%%)", verb, money(math.Abs(direct-spent)), 100*math.Abs(1-spent/direct))
}

// money writes dollars to the cent, or finer where a cent is a tenth of them or more.
func money(dollars float64) string {
	if dollars >= 0.00005 && dollars < 0.1 {
		return fmt.Sprintf("$%.4f", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}

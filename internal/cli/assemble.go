package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newAssemble) }

func newAssemble(e *env) *cobra.Command {
	var s scope
	var budget int32
	req := &winnowv1.AssembleRequest{}
	cmd := &cobra.Command{
		Use:     "assemble QUERY",
		GroupID: groupUse,
		Short:   "Build a cited prompt that fits a token budget",
		Long: `Build a cited prompt that fits a token budget.

The prompt goes to standard output, ready to paste or pipe. Its receipt goes to
standard error: what went in, at what cost, and what was left out and why.`,
		Example: `  winnow assemble "how are documents chunked?" --from . --budget 2000
  winnow assemble "what is our refund policy?" --collection handbook --model gpt-4.1
  winnow assemble "why does this deadlock?" --from pool.go --json | jq .messages`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("budget") {
				return nil
			}
			if budget < 1 {
				return usageErrorf("--budget must be 1 or more, not %d", budget)
			}
			req.Budget = &budget
			return nil
		},
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			if err := e.prepare(ctx, c, &s); err != nil {
				return err
			}
			req.Query, req.Collections, req.Roots, req.Paths = strings.Join(args, " "), s.collections, s.roots, s.paths
			req.Filter, req.Rerank, req.Ranking = s.filter.proto(), s.rerank, s.ranking()
			reply, err := c.Assemble(ctx, req)
			if err != nil {
				return err
			}
			defer e.note(reply.GetReceipt().GetNotes()...)
			return e.show(reply, func(out *output) {
				printPrompt(out, reply.GetMessages())
				printReceipt(e.stderr, reply.GetReceipt())
				e.tellf("\n%s\n", e.stderr.dim(describeCoverage(reply.GetReceipt().GetCoverage(), s.mode)))
			})
		}),
	}
	s.add(cmd)
	cmd.Flags().Int32VarP(&budget, "budget", "b", 0, "the most `tokens` to spend (default: the model's window less a reserve for its answer)")
	cmd.Flags().StringVarP(&req.Model, "model", "m", defaultModel, "the `name` of the model that will read the prompt")
	return cmd
}

// printPrompt prints the messages' text and nothing else, so that what is piped
// on costs no more tokens than were counted. A terminal also gets their roles.
func printPrompt(out *output, messages []string) {
	last := ""
	for i, message := range messages {
		if i > 0 {
			out.printf("\n")
		}
		if role := gjson.Get(message, "role").String(); out.terminal && role != last {
			out.printf("%s\n", out.dim("── "+safeLine(role)+" ──"))
			last = role
		}
		// Array makes a list of one of a plain string.
		for _, part := range gjson.Get(message, "content").Array() {
			if part.IsObject() {
				part = part.Get("text")
			}
			out.printf("%s\n", strings.TrimSuffix(out.data(part.String()), "\n"))
		}
	}
}

package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newAssemble) }

func newAssemble(e *env) *cobra.Command {
	var s scope
	req := &winnowv1.AssembleRequest{TimeZone: offsetOf(time.Now())}
	cmd := &cobra.Command{
		Use:     "assemble QUERY",
		GroupID: groupUse,
		Short:   "Build a cited prompt that fits a token budget",
		Long: `Build a cited prompt that fits a token budget.

The prompt goes to standard output, ready to paste or pipe. Its receipt goes to
standard error: what went in, at what cost, and what was left out and why.

With --session, the prompt is that conversation, compacted, and then QUERY if
there is one. Nothing is appended to it. With --user, --session or --shared-users,
documents are searched only if --collection or --from names some.`,
		Example: `  winnow assemble "how is Markdown split into chunks?" --from . --budget 2000
  winnow assemble "what is our refund policy?" --collection handbook --model gpt-4.1
  winnow assemble "and on Android?" --user ada --session support --collection handbook
  winnow assemble "why does this deadlock?" --from pool.go --json | jq .messages`,
	}
	cmd.RunE = e.run(func(ctx context.Context, c *client.Client, args []string) error {
		given := cmd.Flags().Changed
		if req.Session == "" && !given("user") {
			req.User = ""
		}
		// Beside a user's memory, documents are searched only if they are named.
		if (req.User != "" || len(req.SharedUsers) > 0) && !given("collection") && !given("from") {
			s.collections = nil
		} else if err := e.prepare(ctx, c, &s); err != nil {
			return err
		}
		req.Query = strings.Join(args, " ")
		req.Collections = s.collections
		req.Roots = s.roots
		req.Paths = s.paths
		req.Filter = s.filter.proto()
		req.Rerank = s.rerank
		req.Ranking = s.ranking()
		if req.Session != "" && len(args) > 0 {
			req.Messages = []string{chat.New(chat.OpenAI, chat.User, req.Query).String()}
			req.Query = ""
		}
		reply, err := c.Assemble(ctx, req)
		if err != nil {
			return err
		}
		defer e.note(reply.GetReceipt().GetNotes()...)
		return e.show(reply, func(out *output) {
			messages := reply.GetMessages()
			if reply.System != nil {
				messages = append([]string{`{"role":"system","content":` + reply.GetSystem() + `}`}, messages...)
			}
			printPrompt(out, messages)
			printReceipt(e.stderr, reply.GetReceipt())
			if coverage := reply.GetReceipt().GetCoverage(); coverage != nil {
				e.tellf("\n%s\n", e.stderr.dim(describeCoverage(coverage, s.mode)))
			}
		})
	})
	s.add(cmd)
	query := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if req.Session != "" && len(args) == 0 {
			return s.check(cmd, args)
		}
		return query(cmd, args)
	}
	budgetFlag(cmd, &req.Budget, defaultBudgetHelp)
	userFlag(cmd, &req.User)
	cmd.Flag("user").Usage = "bring in the memory of the user of this `name`"
	cmd.Flag("user").DefValue = ""
	sharedFlag(cmd, &req.SharedUsers)
	cmd.Flags().StringVarP(&req.Session, "session", "s", "", "continue the user's session of this `name`")
	cmd.Flags().Float64Var(&req.MinRelevance, "min-relevance", 0, "leave out passages and memories whose `relevance`, from 0 to 1, is lower")
	cmd.Flags().StringSliceVar(&req.PassageMetadata, "passage-metadata", nil, "show the metadata of these `keys` with each passage, such as url,version")
	cmd.Flags().StringVarP(&req.Model, "model", "m", defaultModel, "the `name` of the model that will read the prompt")
	return cmd
}

// printPrompt prints the messages' text and nothing else, so that what is piped
// on costs no more tokens than were counted. A terminal also gets their roles.
func printPrompt(out *output, messages []string) {
	var last chat.Role
	for i, raw := range messages {
		if i > 0 {
			out.printf("\n")
		}
		m := parseAnyForm(raw)
		if out.terminal && m.Role() != last {
			out.printf("%s\n", out.dim("── "+string(m.Role())+" ──"))
			last = m.Role()
		}
		out.printf("%s\n", strings.TrimSuffix(out.data(m.Plain()), "\n"))
	}
}

// parseAnyForm reads a message in the form that it shows, or else the first that accepts
// it, since a reply does not name its form.
func parseAnyForm(raw string) chat.Message {
	for _, format := range append([]chat.Format{chat.DetectFormat("", []string{raw}, nil)}, chat.Formats()...) {
		if m, err := chat.Parse(format, []byte(raw)); err == nil {
			return m
		}
	}
	return chat.Message{}
}

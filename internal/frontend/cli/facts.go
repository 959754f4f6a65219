package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newFacts) }

func newFacts(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "facts",
		GroupID: groupStore,
		Short:   "List, correct, pin and restore a user's facts",
		Example: "  winnow facts list --user ada\n  winnow facts list --user ada --key city --history\n  winnow facts restore f3 --user ada",
	}
	cmd.AddCommand(newListFacts(e), newCorrectFact(e), newRestoreFact(e),
		newPinFact(e, "pin", "Put a fact in every prompt of its user", "Pinned"),
		newPinFact(e, "unpin", "Show a fact only where it is relevant", "Unpinned"))
	return cmd
}

func newListFacts(e *env) *cobra.Command {
	req := &winnowv1.ListFactsRequest{Limit: 1000}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the facts that hold, or their history",
		Example: "  winnow facts list --user ada --as-of 2023-01-01",
		Args:    cobra.NoArgs,
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			all := &winnowv1.ListFactsResponse{}
			for more := true; more; more = req.GetPageToken() != "" {
				page, err := c.ListFacts(ctx, req)
				if err != nil {
					return err
				}
				all.Facts = append(all.Facts, page.GetFacts()...)
				req.PageToken = page.GetNextPageToken()
			}
			return e.show(all, func(out *output) { printFacts(out, all.GetFacts(), req.AsOf != nil) })
		}),
	}
	userFlag(cmd, &req.User)
	cmd.Flags().StringVarP(&req.Key, "key", "k", "", "list only the facts with this key")
	cmd.Flags().BoolVar(&req.History, "history", false, "list past, future and withdrawn facts too")
	cmd.Flags().BoolVar(&req.Sentences, "sentences", false, "list the lasting sentences kept from the user's turns too")
	timeFlag(cmd, &req.AsOf, "as-of", "list what held at this `time`")
	cmd.MarkFlagsMutuallyExclusive("history", "as-of")
	return cmd
}

// stretchID names one row of a fact's history, where its id alone would name them all.
func stretchID(f *winnowv1.Fact) string {
	return f.GetId() + "@" + f.GetTime().AsTime().Format(time.RFC3339Nano)
}

// printFacts lists facts. Those that held asOf some time may have other stretches, which are not listed.
func printFacts(out *output, facts []*winnowv1.Fact, asOf bool) {
	rows := [][]string{out.heading("ID", "KEY", "FROM", "UNTIL", "FACT")}
	stretches := map[string]int{}
	for _, f := range facts {
		stretches[f.GetId()]++
	}
	for _, f := range facts {
		// The id in a row must name that row alone, since it is what gets forgotten.
		id := f.GetId()
		if stretches[id] > 1 || asOf && f.GetUntil() != nil {
			id = stretchID(f)
		}
		var remarks []string
		if f.GetPinned() {
			remarks = append(remarks, "pinned")
		}
		if f.GetWithdrawn() {
			remarks = append(remarks, "withdrawn")
		}
		if f.GetExpires() != nil {
			remarks = append(remarks, "expires "+localDay(f.GetExpires()))
		}
		if f.GetTurnId() != "" && f.GetSource() == "verbatim" {
			remarks = append(remarks, "said in "+f.GetTurnId())
		} else if f.GetTurnId() != "" {
			remarks = append(remarks, "from "+f.GetTurnId())
		}
		text := safeLine(f.GetText())
		if len(remarks) > 0 {
			text += out.dim("  (" + strings.Join(remarks, ", ") + ")")
		}
		rows = append(rows, []string{id, safeLine(f.GetKey()), localDay(f.GetTime()), localDay(f.GetUntil()), text})
	}
	out.table("lllll", rows)
}

func newPinFact(e *env, name, short, done string) *cobra.Command {
	req := &winnowv1.PinFactRequest{Unpin: name == "unpin"}
	cmd := &cobra.Command{
		Use:     name + " ID",
		Short:   short,
		Example: "  winnow facts " + name + " f3 --user ada",
		Args:    cobra.MatchAll(needs("a fact's id"), cobra.ExactArgs(1)),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Id = args[0]
			reply, err := c.PinFact(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { out.printf("%s %s.\n", done, req.GetId()) })
		}),
	}
	userFlag(cmd, &req.User)
	return cmd
}

func newRestoreFact(e *env) *cobra.Command {
	req := &winnowv1.RestoreFactRequest{}
	cmd := &cobra.Command{
		Use:     "restore ID",
		Short:   "Make a superseded fact hold again",
		Long:    "Make a superseded fact hold again. What superseded it is withdrawn, and can be restored in its turn.",
		Example: "  winnow facts restore f3 --user ada",
		Args:    cobra.MatchAll(needs("a fact's id"), cobra.ExactArgs(1)),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Id = args[0]
			reply, err := c.RestoreFact(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { printFacts(out, reply.GetFacts(), false) })
		}),
	}
	userFlag(cmd, &req.User)
	return cmd
}

func newCorrectFact(e *env) *cobra.Command {
	req := &winnowv1.CorrectFactRequest{}
	cmd := &cobra.Command{
		Use:     "correct ID TEXT",
		Short:   "Put the right text in the place of a fact that was wrong",
		Long:    "Put the right text in the place of a fact that was wrong, and forget the wrong one.\nFor a fact that was true and has changed, use \"winnow remember\" with its key.",
		Example: "  winnow facts correct f3 \"Lives in Porto\" --user ada",
		Args:    cobra.MatchAll(needs("a fact's id and its text"), cobra.MinimumNArgs(2)),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Id, req.Text = args[0], strings.Join(args[1:], " ")
			reply, err := c.CorrectFact(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { printFacts(out, reply.GetFacts(), false) })
		}),
	}
	userFlag(cmd, &req.User)
	return cmd
}

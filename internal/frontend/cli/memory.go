package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newRemember, newRecall, newForget) }

func defaultUser() string { return cmp.Or(os.Getenv("WINNOW_USER"), "default") }

// userFlag adds --user to a command that works on one user's memory.
func userFlag(cmd *cobra.Command, user *string) {
	cmd.Flags().StringVarP(user, "user", "u", defaultUser(), "whose memory it is; `name` may also come from WINNOW_USER")
}

// timeFlag adds a flag that takes a date or a time, in the local zone unless it names one.
// It sets any zones to that time's offset.
func timeFlag(cmd *cobra.Command, at **timestamppb.Timestamp, name, usage string, zones ...*string) {
	cmd.Flags().Func(name, usage, func(s string) error {
		t, err := chat.ParseTime(s, time.Local)
		if err != nil {
			return errors.New("write it as 2024-05-08, or as 2024-05-08T13:56:00Z")
		}
		*at = timestamppb.New(t)
		for _, zone := range zones {
			*zone = offsetOf(t)
		}
		return nil
	})
}

// offsetOf returns "" for UTC, which may be only the machine's zone, and not the user's.
func offsetOf(t time.Time) string { return strings.TrimPrefix(t.Format("Z07:00"), "Z") }

func sharedFlag(cmd *cobra.Command, users *[]string) {
	cmd.Flags().StringSliceVar(users, "shared-users", nil, "also read the memories of these `users`, such as a team or a project")
}

func localDay(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.DateOnly)
}

func newRemember(e *env) *cobra.Command {
	req := &winnowv1.RememberRequest{}
	var metadata pairs
	cmd := &cobra.Command{
		Use:     "remember TEXT",
		GroupID: groupUse,
		Short:   "Store a fact about a user",
		Long:    "Store a fact about a user. Of the facts with one --key, the latest by --time holds.",
		Example: "  winnow remember \"Is allergic to peanuts\" --user ada --pin\n  winnow remember \"Lives in Lisbon\" --user ada --key city --time 2024-03-01",
		Args:    needs("a fact"),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Text, req.Metadata = strings.Join(args, " "), metadata.proto()
			reply, err := c.Remember(ctx, req)
			if err != nil {
				return err
			}
			defer e.note(reply.GetNotes()...)
			return e.show(reply, func(out *output) { printRemembered(out, reply) })
		}),
	}
	userFlag(cmd, &req.User)
	cmd.Flags().StringVarP(&req.Key, "key", "k", "", "what the fact is about, such as \"city\"")
	timeFlag(cmd, &req.Time, "time", "the `time` when it became true (default: now)", &req.TimeZone)
	timeFlag(cmd, &req.Expires, "expires", "the `time` at which to delete it")
	cmd.Flags().BoolVar(&req.Pinned, "pin", false, "put it in every prompt of the user")
	cmd.Flags().StringVar(&req.Source, "source", "", "a `note` of where it came from")
	cmd.Flags().Var(&metadata, "metadata", "metadata for recall's --filter (repeatable)")
	cmd.Flags().BoolVar(&req.Wait, "wait", false, "return only when it has its vector")
	return cmd
}

func printRemembered(out *output, reply *winnowv1.RememberResponse) {
	fact := reply.GetFact()
	verb := "Remembered"
	if reply.GetRepeated() {
		verb = "Known already"
	}
	out.printf("%s as %s.\n", verb, out.cyan(fact.GetId()))
	if old := reply.GetSuperseded(); old != nil {
		out.printf("From %s it supersedes %s: %s\n", localDay(fact.GetTime()), old.GetId(), safeLine(old.GetText()))
	}
	if fact.GetUntil() != nil {
		out.printf("From %s it is superseded by %s.\n", localDay(fact.GetUntil()), fact.GetSupersededBy())
	}
}

func newRecall(e *env) *cobra.Command {
	req := &winnowv1.RecallRequest{TimeZone: offsetOf(time.Now())}
	var filter filterFlag
	cmd := &cobra.Command{
		Use:     "recall QUERY",
		GroupID: groupUse,
		Short:   "Search a user's facts, and what they have said",
		Example: "  winnow recall \"where does she live?\" --user ada\n  winnow recall \"where does she live?\" --user ada --as-of 2023-01-01",
		Args:    needs("a query"),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Query, req.Filter = strings.Join(args, " "), filter.proto()
			reply, err := c.Recall(ctx, req)
			if err != nil {
				return err
			}
			defer e.note(reply.GetNotes()...)
			return e.show(reply, func(out *output) {
				for _, m := range reply.GetMemories() {
					printMemory(out, m)
				}
				if len(reply.GetMemories()) == 0 && reply.GetCoverage().GetItems() == 0 && req.Filter == nil {
					e.tellf("There are no memories of a user named %q.\n", req.GetUser())
				} else if len(reply.GetMemories()) == 0 {
					e.tellf("Nothing was found in the memory of %q.\n", req.GetUser())
					if c := reply.GetCoverage(); c.GetWithVectors() < c.GetItems() {
						e.note(fmt.Sprintf("%s of %s had no vector, so only their words were matched", commas(c.GetItems()-c.GetWithVectors()), commas(c.GetItems())))
					}
				}
			})
		}),
	}
	userFlag(cmd, &req.User)
	cmd.Flags().Int32VarP(&req.Limit, "limit", "n", 10, "the most `memories` to show")
	timeFlag(cmd, &req.AsOf, "as-of", "show what was true, and had been said, at this `time`", &req.TimeZone)
	timeFlag(cmd, &req.Now, "now", "read \"last week\" against this `time`", &req.TimeZone)
	sharedFlag(cmd, &req.SharedUsers)
	filter.add(cmd, "recall", "facts")
	return cmd
}

func printMemory(out *output, m *winnowv1.Memory) {
	about := cmp.Or(m.GetKey(), m.GetKind())
	if m.GetFact() == nil {
		about = fmt.Sprintf("%s in %s #%d", m.GetSpeaker(), m.GetSession(), m.GetPosition())
	}
	if m.GetSharedUser() != "" {
		about += " · shared by " + m.GetSharedUser()
	}
	if m.GetSuperseded() {
		about += " · since changed"
	}
	about = fmt.Sprintf("%s · %s · relevance %.2f", localDay(m.GetTime()), safeLine(about), m.GetScores().GetRelevance())
	id := m.GetId()
	if m.GetFact().GetUntil() != nil { // it may hold again now
		id = stretchID(m.GetFact())
	}
	out.printf("%s  %s\n    %s\n", out.cyan(id), out.dim(about), strings.ReplaceAll(safeText(m.GetText()), "\n", "\n    "))
}

func newForget(e *env) *cobra.Command {
	req := &winnowv1.ForgetRequest{}
	cmd := &cobra.Command{
		Use:     "forget {ID... | --session NAME | --all}",
		GroupID: groupStore,
		Short:   "Delete facts, turns, a session, or all that is stored of a user",
		Long:    "Delete facts, turns, a session, or all that is stored of a user, with whatever was derived from them.\nA fact's id takes its whole history. One row of \"facts list --history\", such as f12@2018-01-01T00:00:00Z, takes that row alone.",
		Example: "  winnow forget f12 t340 --user ada\n  winnow forget f12 --with-turns --user ada\n  winnow forget --all --user ada",
		Args: func(cmd *cobra.Command, args []string) error {
			if req.GetSession() == "" && !req.GetAll() {
				return needs("ids, --session or --all")(cmd, args)
			} else if len(args) > 0 {
				return errors.New("forget takes only one of ids, --session and --all")
			}
			if req.GetAll() && !cmd.Flags().Changed("user") {
				return errors.New("--all needs --user, to be sure whose memory is meant")
			}
			return nil
		},
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Ids = args
			reply, err := c.Forget(ctx, req)
			if err != nil {
				return err
			}
			// The API ignores what is not there, but here that is a typing mistake.
			if reply.GetFacts()+reply.GetTurns()+reply.GetSessions()+reply.GetReceipts()+reply.GetKeptTexts()+reply.GetCalls() == 0 {
				e.note(fmt.Sprintf("user %q has no such memory", req.GetUser()))
			}
			defer e.note(reply.GetNotes()...)
			return e.show(reply, func(out *output) { printForgotten(out, reply) })
		}),
	}
	userFlag(cmd, &req.User)
	cmd.Flags().StringVarP(&req.Session, "session", "s", "", "forget the session of this `name`")
	cmd.Flags().BoolVar(&req.All, "all", false, "forget all that is stored of the user")
	cmd.Flags().BoolVar(&req.WithTurns, "with-turns", false, "also forget the turns that state the facts")
	cmd.MarkFlagsMutuallyExclusive("session", "all")
	return cmd
}

func printForgotten(out *output, reply *winnowv1.ForgetResponse) {
	out.printf("Forgot %s, %s and %s.\n", plural(reply.GetFacts(), "fact"), plural(reply.GetTurns(), "turn"), plural(reply.GetSessions(), "session"))
	if reply.GetReceipts()+reply.GetKeptTexts()+reply.GetCalls() > 0 {
		out.printf("Also erased %s, %s kept for prompts and %s in the account.\n", plural(reply.GetReceipts(), "receipt"), plural(reply.GetKeptTexts(), "text"), plural(reply.GetCalls(), "call"))
	}
	for _, m := range reply.GetRemaining() {
		out.printf("Left %s: %s\n", out.cyan(m.GetId()), safeLine(m.GetText()))
	}
	for _, f := range reply.GetRestored() {
		out.printf("%s is the latest on its subject again: %s\n", out.cyan(f.GetId()), safeLine(f.GetText()))
	}
}

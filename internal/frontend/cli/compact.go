package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/transcript"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newCompact, newExpand) }

var oneFile = cobra.MatchAll(needs(`a file, or "-" for standard input`), cobra.ExactArgs(1))

// transcriptFlags choose a conversation in a file.
type transcriptFlags struct {
	format chat.Format
	run    string
}

func (f *transcriptFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.run, "run", "", "of a file with several conversations, the one with this `id` or number")
	var names []string
	for _, format := range chat.Formats() {
		names = append(names, string(format))
	}
	choiceFlag(cmd, (*string)(&f.format), "format", "the messages' `form`, "+strings.Join(names, " or ")+" (default: as they show)", names...)
}

func (e *env) readTranscript(name string, f transcriptFlags) (t transcript.Transcript, err error) {
	var all []transcript.Transcript
	if name != "-" {
		all, err = transcript.Load(name, f.format)
	} else if all, err = transcript.Read(e.Stdin, f.format); err != nil {
		err = fmt.Errorf("standard input: %w", err)
	}
	if err != nil {
		return t, err
	}
	if f.run == "" && len(all) == 1 {
		return all[0], nil
	}
	if i := slices.IndexFunc(all, func(t transcript.Transcript) bool { return t.ID == f.run }); f.run != "" && i >= 0 {
		return all[i], nil
	}
	if n, err := strconv.Atoi(f.run); err == nil && n >= 1 && n <= len(all) {
		return all[n-1], nil
	}
	return t, usageErrorf("%s holds %s: choose with --run, by id or from 1 to %d", name, plural(len(all), "conversation"), len(all))
}

// budgetFlag adds --budget, which leaves budget alone unless it is given.
func budgetFlag(cmd *cobra.Command, budget **int32, otherwise string) {
	cmd.Flags().FuncP("budget", "b", "the most `tokens` in a prompt (default: "+otherwise+")", func(s string) error {
		n, err := strconv.ParseInt(s, 10, 32)
		*budget = new(int32(n))
		if err != nil || n < 1 {
			return errors.New("--budget must be 1 or more, in digits alone")
		}
		return nil
	})
}

const defaultBudgetHelp = "the model's window less a reserve for its answer"

func transcriptModelFlag(cmd *cobra.Command, model *string) {
	cmd.Flags().StringVarP(model, "model", "m", "", "count tokens as the model of this `name` does (default: the file's, else "+defaultModel+")")
}

func jsonOf[T interface{ JSON() []byte }](values []T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v.JSON())
	}
	return texts
}

func newCompact(e *env) *cobra.Command {
	var from transcriptFlags
	req := &winnowv1.CompactRequest{}
	cmd := &cobra.Command{
		Use:     "compact FILE",
		GroupID: groupUse,
		Short:   "Fit a saved conversation to a token budget",
		Long: `Fit a saved conversation to a token budget.

It reads what "winnow audit" does. The short conversation goes to standard output,
as JSON that its provider takes, and the receipt to standard error. What was pruned
is stored, and "winnow expand" returns it by the handle shown in its place.`,
		Example: "  winnow compact run.json --budget 16000 > short.json",
		Args:    oneFile,
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			t, err := e.readTranscript(args[0], from)
			if err != nil {
				return err
			}
			req.Model = cmp.Or(req.Model, t.Model, defaultModel)
			req.Format = string(t.Format)
			req.Messages = jsonOf(t.Messages)
			req.Tools = jsonOf(t.Tools)
			reply, err := c.Compact(ctx, req)
			if err != nil {
				return err
			}
			defer e.note(reply.GetReceipt().GetNotes()...)
			return e.show(reply, func(out *output) {
				out.printf("%s\n", out.data(requestJSON(t.Format, reply, req.Tools)))
				printReceipt(e.stderr, reply.GetReceipt())
			})
		}),
	}
	from.add(cmd)
	budgetFlag(cmd, &req.Budget, defaultBudgetHelp)
	transcriptModelFlag(cmd, &req.Model)
	cmd.Flags().StringVarP(&req.User, "user", "u", "", "keep the handles under the user of this `name`")
	return cmd
}

// requestJSON writes the body of a request, with a line for each message.
func requestJSON(format chat.Format, reply *winnowv1.CompactResponse, tools []string) string {
	messages, system := format.Fields()
	body := "{"
	if reply.System != nil {
		body += strconv.Quote(system) + ": " + reply.GetSystem() + ",\n"
	}
	if len(tools) > 0 {
		body += "\"tools\": [\n" + strings.Join(tools, ",\n") + "\n],\n"
	}
	return body + strconv.Quote(messages) + ": [\n" + strings.Join(reply.GetMessages(), ",\n") + "\n]}"
}

func newExpand(e *env) *cobra.Command {
	req := &winnowv1.ExpandRequest{}
	cmd := &cobra.Command{
		Use:     "expand HANDLE",
		GroupID: groupUse,
		Short:   "Print what a handle in a prompt stands for",
		Example: "  winnow expand h402881736109273645 --lines 100-160\n  winnow expand h118273645098127364 --user ada --turns 12",
		Args:    cobra.MatchAll(needs("a handle"), cobra.ExactArgs(1)),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			req.Handle = args[0]
			reply, err := c.Expand(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { out.printf("%s\n", strings.TrimSuffix(out.data(reply.GetText()), "\n")) })
		}),
	}
	cmd.Flags().StringVarP(&req.User, "user", "u", "", "the `name` of the user that the prompt was for, if any")
	rangeFlag(cmd, "turns", "only this `range` of a summary's turns", func(first, last int32) { req.FirstTurn, req.LastTurn = &first, &last })
	rangeFlag(cmd, "lines", "only this `range` of lines, counted from 1", func(first, last int32) { req.FirstLine, req.LastLine = first, last })
	return cmd
}

func rangeFlag(cmd *cobra.Command, name, usage string, set func(first, last int32)) {
	cmd.Flags().Func(name, usage, func(s string) error {
		from, to, isRange := strings.Cut(s, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 31)
		last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
		if err1 != nil || err2 != nil || first > last {
			return errors.New("write it as 12, or as 12-30")
		}
		set(int32(first), int32(last))
		return nil
	})
}

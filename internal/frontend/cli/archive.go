package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/foreign"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newExport, newImport) }

// importChunkBytes is how many bytes of an export go in one message: few enough that a
// busy server does not refuse it.
const importChunkBytes = 60 << 10

func newExport(e *env) *cobra.Command {
	req := &winnowv1.ExportUserRequest{}
	cmd := &cobra.Command{
		Use:     "export",
		GroupID: groupStore,
		Short:   "Print all that is stored of a user, as JSON Lines",
		Example: "  winnow export --user ada > ada.jsonl",
		Args:    cobra.NoArgs,
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			stream, err := c.ExportUser(ctx, req)
			for err == nil {
				var piece *winnowv1.ExportUserResponse
				if piece, err = stream.Recv(); err == nil {
					e.stdout.printf("%s", e.stdout.data(string(piece.GetData())))
					err = e.stdout.err
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}),
	}
	userFlag(cmd, &req.User)
	return cmd
}

// importFlags say whose memory an import goes to, and how to read it.
type importFlags struct {
	user, only string
	profile    bool
}

func newImport(e *env) *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:     "import FILE...",
		GroupID: groupStore,
		Short:   "Add an export of Winnow, ChatGPT or mem0 to memory",
		Long: `Add an export of Winnow, ChatGPT or mem0 to memory, all or none for each user.
The content tells which it is. "-" reads standard input.

ChatGPT's may be the zip, its folder, or its conversations*.json. mem0's is what
get_all returns, as JSON, and each memory goes to its own user. What names no
user in those two goes to --user, else to WINNOW_USER, else to "default".

What is stored already stays as it is, so a second import changes nothing.`,
		Example: `  winnow import ada.jsonl
  winnow export --user ada | winnow import - --user ada-copy
  winnow import chatgpt-export.zip --user ada
  winnow import mem0.json --only alice --user ada`,
		Args: needs("a file"),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			return e.importFiles(ctx, c, args, flags)
		}),
	}
	cmd.Flags().StringVarP(&flags.user, "user", "u", "", "import under this `name` (default: the user that was exported)")
	cmd.Flags().StringVar(&flags.only, "only", "", "of a mem0 export, import only the user of this `name`")
	cmd.Flags().BoolVar(&flags.profile, "profile", false, "read mem0's structured export: one JSON object, whose fields become facts")
	return cmd
}

func (e *env) importFiles(ctx context.Context, c *client.Client, paths []string, flags importFlags) error {
	converter := &foreign.Converter{Profile: flags.profile}
	defer converter.Close()
	for _, name := range paths {
		in := e.Stdin
		if name == "-" {
			name = "standard input"
		} else {
			f, err := os.Open(name)
			if err != nil {
				return err
			}
			defer f.Close()
			in = f
		}
		own, err := converter.Add(ctx, in)
		switch {
		case errors.Is(err, foreign.ErrUnknown):
			return fmt.Errorf("%s: %w; for a structured export of mem0's, add --profile", name, err)
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case own == nil:
		case len(paths) > 1 || flags.only != "":
			return usageErrorf("%s is Winnow's own export: import it alone, and without --only", name)
		default:
			reply, err := sendImport(ctx, c, flags.user, own)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return e.showImport(reply)
		}
	}
	return e.importConverted(ctx, c, converter, flags)
}

// lineNumber matches where in an export the service found a fault.
var lineNumber = regexp.MustCompile(`^line \d+: `)

func (e *env) importConverted(ctx context.Context, c *client.Client, converter *foreign.Converter, flags importFlags) error {
	defer e.note(converter.LeftOut()...)
	sources, err := flags.sources(converter.Users())
	if err != nil {
		return err
	}
	for _, user := range slices.Sorted(maps.Keys(sources)) {
		reply, err := sendImport(ctx, c, user, converter.Export(sources[user]...))
		if refusal := status.Convert(err); refusal.Code() == codes.InvalidArgument {
			// The user's file has no such line.
			err = status.Error(refusal.Code(), lineNumber.ReplaceAllString(refusal.Message(), ""))
		}
		if err != nil {
			return fmt.Errorf("user %q: %w", user, err)
		}
		if err := e.showImport(reply); err != nil {
			return err
		}
	}
	return nil
}

// sources maps each user who is to get memories to the users of the export that they come from.
func (f importFlags) sources(exported []string) (map[string][]string, error) {
	named := slices.DeleteFunc(slices.Clone(exported), func(user string) bool { return user == "" })
	some := named[:min(len(named), 5)]
	switch {
	case len(exported) == 0:
		return nil, errors.New("there is nothing to import")
	case f.only != "" && !slices.Contains(named, f.only):
		return nil, fmt.Errorf("--only: the export has nothing of %q; it names %s %q", f.only, plural(len(named), "user"), some)
	case f.only != "":
		exported = []string{f.only}
	case f.user != "" && len(named) > 1:
		return nil, usageErrorf("--user would mix the memories of %d users, such as %q: leave it out, or pick one with --only", len(named), some)
	}
	sources := map[string][]string{}
	for _, from := range exported {
		to := cmp.Or(f.user, from, defaultUser())
		sources[to] = append(sources[to], from)
	}
	return sources, nil
}

func (e *env) showImport(reply *winnowv1.ImportUserResponse) error {
	return e.show(reply, func(out *output) {
		out.printf("Added to %q: %s, %s, %s, %s and %s.\n", reply.GetUser(), plural(reply.GetSessions(), "session"), plural(reply.GetTurns(), "turn"),
			plural(reply.GetFacts(), "fact"), plural(reply.GetTasks(), "task state"), plural(reply.GetCheckpoints(), "checkpoint"))
	})
}

func sendImport(ctx context.Context, c *client.Client, user string, in io.Reader) (*winnowv1.ImportUserResponse, error) {
	// If the input fails, the call must not end as though it were whole.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.ImportUser(ctx)
	if err != nil {
		return nil, err
	}
	for {
		data, err := io.ReadAll(io.LimitReader(in, importChunkBytes))
		if err != nil {
			return nil, err
		}
		// A send fails once the server has refused, and the reply says why.
		if stream.Send(&winnowv1.ImportUserRequest{User: user, Data: data}) != nil || len(data) < importChunkBytes {
			return stream.CloseAndRecv()
		}
	}
}

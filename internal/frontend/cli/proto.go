package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/internal/frontend/protofile"
)

func init() { register(newProto) }

func newProto(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "proto FOLDER",
		GroupID: groupServer,
		Short:   "Write the API's .proto files, with those that they import",
		Long: `Write the API's .proto files, with those that they import, for protoc, buf or
any other tool. An imported file that the folder has already is left as it is.`,
		Example: "  winnow proto contract\n  protoc -I contract --java_out=src contract/winnow/v1/*.proto",
		Args:    cobra.MatchAll(needs("a folder"), cobra.ExactArgs(1)),
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := writeProtos(args[0])
			if err != nil {
				return err
			}
			reply, err := structpb.NewStruct(map[string]any{"files": written})
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { out.printf("Wrote %s to %s.\n", plural(len(written), "file"), safeLine(args[0])) })
		},
	}
}

func writeProtos(dir string) (written []any, err error) {
	files, err := protofile.All()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Stat(path); err == nil && !strings.HasPrefix(name, "winnow/") {
			continue // it may be the original, which has more
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, files[name], 0o666); err != nil {
			return nil, err
		}
		written = append(written, name)
	}
	return written, nil
}

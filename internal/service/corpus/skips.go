package corpus

import (
	"errors"
	"strings"

	"github.com/winnow/winnow/ingest"
)

// MaxSkips is how many skipped files one ingestion leaves a record of.
const MaxSkips = 10_000

// A Skip is a file that was not stored or, if its path ends in a slash, a folder that was not entered.
type Skip struct {
	Root, Path, Reason string
	// Failed says that it could not be read, and so was not left out on purpose.
	Failed bool
}

// ID returns the id that its document would have.
func (s Skip) ID() string { return documentID(s.Root, s.Path) }

func documentID(root, path string) string {
	if root == "" {
		return path
	}
	return strings.TrimRight(root, "/") + "/" + path
}

// Skip notes a file that is not stored, for [Ingestion.End] to record.
func (in *Ingestion) Skip(path, reason string, failed bool) {
	if len(in.skips) < MaxSkips {
		in.skips = append(in.skips, Skip{Root: in.to.Root, Path: path, Reason: in.corpus.redactor.Text(reason), Failed: failed})
	}
}

func (in *Ingestion) skipFailures(b batch) {
	for i, err := range b.failures {
		if err != nil {
			in.Skip(b.inputs[i].Path, err.Error(), !errors.Is(err, ingest.ErrBinary))
		}
	}
}

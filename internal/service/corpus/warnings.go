package corpus

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/format"
)

// maxWarnings bounds the readers' warnings in one reply.
const maxWarnings = 200

// warnings gathers what an ingestion stored otherwise than its caller may think.
type warnings struct {
	ofReaders []string
	omitted   int
	// Metadata is lost by a whole folder at once, so that has one warning.
	losers   []string
	lostKeys map[string]bool
}

// textWarnings tells of text that was most likely meant to be sent as a file.
func textWarnings(input Input) []string {
	text := strings.TrimSpace(input.Text)
	switch reader := format.ExtractorFor(input.Path); {
	case text == "" && reader != ingest.Extractor:
		return []string{"it has neither text nor data, and is stored empty"}
	case strings.HasPrefix(text, "<") && reader == format.ExtractorFor(".html"):
		return []string{"its text is stored with the markup: to have the page read, send it as data"}
	}
	return nil
}

// add takes in a document that has been stored in the place of old, which may be zero.
func (w *warnings) add(old Document, doc *reading) {
	for _, warning := range doc.warnings {
		if len(w.ofReaders) == maxWarnings {
			w.omitted++
		} else {
			w.ofReaders = append(w.ofReaders, doc.Path+": "+warning)
		}
	}
	if lost := lostKeys(old.Sent, doc.Sent); len(lost) > 0 {
		w.losers = append(w.losers, doc.Path)
		for _, key := range lost {
			w.lostKeys[key] = true
		}
	}
}

// Warnings says what has been stored otherwise than the caller may think.
func (in *Ingestion) Warnings() []string {
	w := in.warnings
	all := slices.Clone(w.ofReaders)
	if w.omitted > 0 {
		all = append(all, fmt.Sprintf("%d more warnings about files are not shown", w.omitted))
	}
	if len(w.losers) > 0 {
		all = append(all, fmt.Sprintf("%s lost the metadata %s, which this ingest did not give: ingest again with it. "+
			"To leave stored metadata in place, use --keep-metadata (keep_metadata in the API)",
			someOf(w.losers), someOf(slices.Sorted(maps.Keys(w.lostKeys)))))
	}
	// Rules for a whole root need not all apply to a few of its files.
	if unused := in.rules.unused(in.seen); len(unused) > 0 && (in.complete || len(unused) == len(in.rules.rules)) {
		all = append(all, fmt.Sprintf("metadata was given for %s, which no file matches: paths start at %q", someOf(unused), in.to.Root))
	}
	return all
}

// someOf writes `"a", "b", "c" and 7 more`.
func someOf(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 3)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if more := len(names) - len(quoted); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), more)
	}
	return strings.Join(quoted, ", ")
}

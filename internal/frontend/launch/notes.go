package launch

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxNotes keeps a failure that recurs in other words from filling the screen.
const maxNotes = 5

// notes gathers what the user is told at the end. It is also the proxy's [slog.Handler].
type notes struct {
	mu   sync.Mutex
	list []string
}

var figures = regexp.MustCompile(`\d+`)

// add keeps the first of notes that differ only in their figures, as those of an agent's retries do.
func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	alike := func(other string) bool {
		return figures.ReplaceAllString(other, "") == figures.ReplaceAllString(note, "")
	}
	if len(n.list) < maxNotes && !slices.ContainsFunc(n.list, alike) {
		n.list = append(n.list, note)
	}
}

func (n *notes) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.list)
}

// Handle keeps the proxy's own reports. A record without details is net/http's, of a
// stream that the user broke off.
func (n *notes) Handle(_ context.Context, r slog.Record) error {
	var details []string
	for a := range r.Attrs {
		if a.Key != "stack" {
			details = append(details, a.Value.String())
		}
	}
	if len(details) > 0 {
		n.add(r.Message + ": " + strings.Join(details, ": "))
	}
	return nil
}

func (*notes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (n *notes) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n *notes) WithGroup(string) slog.Handler                  { return n }

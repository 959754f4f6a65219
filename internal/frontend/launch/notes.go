package launch

import (
	"context"
	"log/slog"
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

func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.list) < maxNotes && !slices.Contains(n.list, note) {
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

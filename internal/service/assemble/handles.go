package assemble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/keyhash"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
)

// handleFunc returns the function that names an owner's content, by a keyed hash that
// reveals nothing of the text.
func (a *Assembler) handleFunc(ctx context.Context, owner memory.Owner) (func([]byte) string, error) {
	key, err := a.Store.HandleKey(ctx)
	return func(content []byte) string { return "h" + keyhash.Digits(key, owner, content) }, err
}

// handles says where in the session or the request each original is.
func (j *job) handles(originals []compact.Original) []Handle {
	var handles []Handle
	for _, o := range originals {
		h := Handle{Name: o.Handle, First: o.From}
		if first := j.turns[o.From]; !o.Message.IsZero() && !o.Message.Equal(first.Message) {
			h.Part = o.Message
		} else {
			h.Position = first.position
			h.Stored = max(min(o.To, j.stored)-o.From, 0)
			var unstored []texts.Entry
			for _, t := range j.turns[o.From+h.Stored : o.To] {
				unstored = append(unstored, texts.Entry{Texts: []*texts.Text{texts.OfMessage(t.Message)}})
			}
			if len(unstored) > 0 {
				h.Unstored = texts.NewList(unstored)
			}
		}
		handles = append(handles, h)
	}
	return handles
}

// ExpandRequest names a handle, and how much of it is wanted. See
// winnow.v1.ExpandRequest.
type ExpandRequest struct {
	memory.Owner
	Handle              string
	FirstTurn, LastTurn int // by the numbers that summaries show
	FirstLine, LastLine int // from 1; 0 for the text's own end
}

// Expanded is what a handle stands for.
type Expanded struct {
	Text     string
	Lines    int            // before any were left out
	Messages []chat.Message // nil if lines were asked for
}

// Expand returns what was pruned.
func (a *Assembler) Expand(ctx context.Context, r ExpandRequest) (Expanded, error) {
	o, err := a.Store.Original(ctx, r.Owner, r.Handle)
	if errors.Is(err, memory.ErrNotFound) {
		return Expanded{}, fault.NotFound.Errorf("handle: there is no handle %q for this user: it may have expired, or stood for something since deleted", r.Handle)
	} else if err != nil {
		return Expanded{}, err
	}
	end := o.First + len(o.Messages) - 1
	first, last := max(r.FirstTurn, o.First), min(r.LastTurn, end)
	if first > last {
		return Expanded{}, fault.Invalid.Errorf("first_turn, last_turn: the handle stands for turns %d to %d", o.First, end)
	}

	e := Expanded{Text: o.Messages[0].Plain(), Messages: o.Messages[first-o.First : last-o.First+1]}
	if len(o.Messages) > 1 {
		var turns []string
		for i, m := range e.Messages {
			turns = append(turns, fmt.Sprintf("#%d %s:\n%s", first+i, memory.RoleOf(m), m.Plain()))
		}
		e.Text = strings.Join(turns, "\n\n")
	}
	lines := slices.Collect(strings.Lines(e.Text))
	e.Lines = len(lines)
	if r.FirstLine == 0 && r.LastLine == 0 {
		return e, nil
	}
	first, last = max(r.FirstLine, 1), e.Lines
	if r.LastLine > 0 {
		last = min(r.LastLine, last)
	}
	if first > last {
		return Expanded{}, fault.Invalid.Errorf("first_line, last_line: the text has lines 1 to %d", e.Lines)
	}
	return Expanded{Text: strings.Join(lines[first-1:last], ""), Lines: e.Lines}, nil
}

const (
	expandName        = "expand"
	expandDescription = "Return the original of something that was shortened in this conversation, by the handle shown in its place. " +
		"Ask for a range of turns or lines unless you need it all."
	expandSchema = `{"type":"object","properties":{"handle":{"type":"string"},` +
		`"first_turn":{"type":"integer"},"last_turn":{"type":"integer"},` +
		`"first_line":{"type":"integer"},"last_line":{"type":"integer"}},"required":["handle"]}`
)

// addExpandTool adds the tool from the first call on, since a change of tools
// would empty the provider's cache.
func (j *job) addExpandTool() error {
	switch {
	case !j.ExpandTool:
	case !j.Store:
		return fault.Invalid.Errorf("expand_tool: there are no handles to expand when store is false")
	case slices.ContainsFunc(j.Tools, func(t chat.Tool) bool { return t.Name() == expandName }):
		j.note(`the request has a tool named "expand" already, so none was added`)
	default:
		tool, err := chat.NewTool(j.Format, expandName, expandDescription, []byte(expandSchema))
		j.Tools, j.altered = append(slices.Clip(j.Tools), tool), true
		return err
	}
	return nil
}

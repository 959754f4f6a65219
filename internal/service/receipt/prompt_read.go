package receipt

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	notKept     = "[not kept]"
	notKeptNote = `the request's own text was not kept: to keep it, name a session, send "keep_prompt": true, or set retention.request_text to "all" (--retention-request-text all)`
)

// Prompt returns the prompt of a stored receipt.
func (s *Service) Prompt(ctx context.Context, owner memory.Owner, id string) (*winnowv1.GetPromptResponse, error) {
	row, r, err := s.read(ctx, owner, id)
	if err != nil {
		return nil, err
	} else if r.Outcome == Refused {
		return nil, fault.NotFound.Errorf("id: the call %q was refused, so it has no prompt", id)
	}
	p, err := s.readPrompt(ctx, row.Seq)
	switch {
	case err != nil:
		return nil, err
	case p == nil && r.Outcome == "":
		return nil, fault.NotFound.Errorf("id: the call %q was made by a version of Winnow that stored no prompts", id)
	case p == nil:
		return nil, fault.NotFound.Errorf("id: the prompt of %q is no longer stored: it may have held something since forgotten", id)
	}
	for _, o := range p.Origins {
		o.Changes = changesOf(o, r.Changes)
	}
	before, err := s.callBefore(ctx, owner, row, r)
	if err != nil || before.ID == "" {
		return p.GetPromptResponse, err
	}
	earlier, err := s.readPrompt(ctx, before.Seq)
	if earlier != nil {
		p.ComparedWith = before.ID
		p.compare(earlier)
	}
	return p.GetPromptResponse, err
}

// changesOf picks those that a message stands for.
func changesOf(o *winnowv1.Origin, changes []*winnowv1.Change) (own []*winnowv1.Change) {
	if o.Kind == Turn || o.Kind == Bridge || o.Position == nil {
		return nil
	}
	for _, c := range changes {
		if summarized := c.FirstTurn != nil; summarized == (o.Kind == Summary) && (summarized || c.FirstPosition == *o.Position) {
			own = append(own, c)
		}
	}
	return own
}

// callBefore returns the call whose prompt r's is best compared with, or zero. One at another
// budget has a journal of its own, so r did not go on from it.
func (s *Service) callBefore(ctx context.Context, owner memory.Owner, row Row, r *winnowv1.Receipt) (Row, error) {
	const lookBack = 20
	rows, err := s.store.Receipts(ctx, Filter{Owner: owner, Conversations: []string{row.Conversation}, Before: row.Seq, Limit: lookBack})
	if rows = slices.DeleteFunc(rows, func(row Row) bool { return !row.HasPrompt }); len(rows) == 0 {
		return Row{}, err
	}
	alike := slices.IndexFunc(rows, func(row Row) bool {
		other := new(winnowv1.Receipt)
		return proto.Unmarshal(row.Body, other) == nil && other.Model == r.Model && other.Budget == r.Budget
	})
	return rows[max(alike, 0)], nil
}

// A storedPrompt is a prompt as it is read.
type storedPrompt struct {
	*winnowv1.GetPromptResponse
	header
	all []storedMessage // the system field, if any, and the messages
}

type storedMessage struct {
	*winnowv1.Origin
	sum string
}

var errDamaged = errors.New("a stored prompt is damaged")

// readPrompt returns nil if there is none, or if it holds a fact that has expired.
func (s *Service) readPrompt(ctx context.Context, seq int64) (*storedPrompt, error) {
	list, err := s.store.Prompt(ctx, seq)
	if list == nil {
		return nil, err
	}
	notes, parts := list.Entries()
	p := new(storedPrompt)
	if len(notes) == 0 || json.Unmarshal([]byte(notes[0]), &p.header) != nil || len(parts) < p.header.Tools {
		return nil, errDamaged
	}
	if !p.Expires.IsZero() && !p.Expires.After(time.Now()) {
		return nil, nil
	}
	p.GetPromptResponse = &winnowv1.GetPromptResponse{Format: string(p.header.Format), NotKept: !p.Whole}
	if p.NotKept {
		p.Notes = []string{notKeptNote}
	}
	for _, tool := range parts[:p.header.Tools] {
		p.GetPromptResponse.Tools = append(p.GetPromptResponse.Tools, tool.Body)
	}
	parts = parts[p.header.Tools:]
	position := 0
	for _, note := range notes[1:] {
		if parts, err = p.addMessage(strings.Split(note, "\t"), &position, parts); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// addMessage reads one message, and returns the texts that are left.
func (p *storedPrompt) addMessage(note []string, position *int, parts []*texts.Text) ([]*texts.Text, error) {
	if len(note) < noteInserts {
		return nil, errDamaged
	}
	tokens, _ := strconv.Atoi(note[noteTokens])
	o := &winnowv1.Origin{Kind: note[noteKind], Tokens: int32(tokens), ThinkingDropped: note[noteThinking] != ""}
	if step, err := strconv.Atoi(note[noteStep]); err == nil {
		*position += step
		o.Position = new(int32(*position))
	}
	var sent string
	if o.NotKept = !p.Whole && isCallers(o.Kind); !o.NotKept && len(parts) > 0 {
		sent, parts = parts[0].Body, parts[1:]
	}
	if len(parts) < len(note[noteInserts:]) {
		return nil, errDamaged
	}
	for _, sections := range note[noteInserts:] {
		o.Inserts, parts = append(o.Inserts, &winnowv1.Insert{Sections: strings.Split(sections, ","), Text: parts[0].Body}), parts[1:]
	}
	isSystem := p.HasSystem && len(p.all) == 0
	if o.NotKept {
		sent = standIn(note[noteRole], o.Inserts, isSystem)
	}
	if p.all = append(p.all, storedMessage{o, note[noteSum] + note[noteThinking]}); isSystem {
		p.System, p.SystemOrigin = &sent, o
	} else {
		p.Messages, p.Origins = append(p.Messages, sent), append(p.Origins, o)
	}
	return parts, nil
}

// standIn returns the JSON that takes the place of what was not kept. An insert goes before
// the user's words, and after any others.
func standIn(role string, inserts []*winnowv1.Insert, isSystem bool) string {
	var lines []string
	for _, in := range inserts {
		lines = append(lines, in.Text)
	}
	if role == "user" {
		lines = append(lines, notKept)
	} else {
		lines = slices.Insert(lines, 0, notKept)
	}
	text, _ := json.Marshal(strings.Join(lines, "\n\n")) // strings always marshal
	if isSystem {
		return string(text)
	}
	return `{"role":` + strconv.Quote(role) + `,"content":` + string(text) + `}`
}

// compare says how each of p's messages differs from an earlier prompt's.
func (p *storedPrompt) compare(earlier *storedPrompt) {
	p.ToolsChanged = p.ToolsSum != earlier.ToolsSum
	place := func(m storedMessage) string {
		if m.Position == nil || m.Kind == Summary || m.Kind == Bridge {
			return m.Kind
		}
		return strconv.Itoa(int(*m.Position))
	}
	var last int32
	for _, m := range earlier.all {
		last = max(last, m.GetPosition())
	}
	rest := earlier.all
	match := func(difference string, key func(storedMessage) string) {
		unmatched := map[string][]storedMessage{}
		for _, m := range rest {
			unmatched[key(m)] = append(unmatched[key(m)], m)
		}
		for _, m := range p.all {
			if alike := unmatched[key(m)]; m.Difference == "" && len(alike) > 0 && m.GetPosition() <= last {
				m.Difference, alike[0].Difference, unmatched[key(m)] = difference, difference, alike[1:]
			}
		}
		rest = slices.DeleteFunc(rest, func(m storedMessage) bool { return m.Difference != "" })
	}
	match("same", func(m storedMessage) string { return place(m) + " " + m.sum })
	match("same", func(m storedMessage) string { return m.sum }) // the history has lost its start
	match("changed", place)
	for _, m := range p.all {
		if m.Difference == "" {
			m.Difference = "new"
		}
	}
	p.MessagesRemoved = int32(len(rest))
}

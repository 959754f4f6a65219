package assemble

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// A history is shown whole if it takes at most a wholeShare-th of the budget, and half of the room.
const wholeShare = 4

// owners returns the users whose memories a prompt draws on, its own first.
func (j *job) owners() (users []string) {
	for _, user := range append([]string{j.User}, j.SharedUsers...) {
		if user != "" && (user != j.User || j.remembers()) && !slices.Contains(users, user) {
			users = append(users, user)
		}
	}
	return users
}

// A recollection is what one user's memory has for a question. Each list is best first.
type recollection struct {
	facts  []candidate
	said   []candidate // turns and sentences
	intent memory.Intent
}

// memories returns what a user's memory has that might fill room. This conversation and
// the profile are left out.
func (a *Assembler) memories(ctx context.Context, j *job, user string, q question, window []chat.Message, room int) (recollection, error) {
	query := memory.Query{
		Owner: memory.Owner{Tenant: j.Tenant, User: user}, Text: q.text, Before: q.before, Now: j.Now, Zone: j.Zone,
		// Turns are near 30 tokens, so this is a few times what can fit.
		Limit: min(100+room/20, 1000),
		Mode:  j.Mode, Without: j.Without,
		WholeBytes: int(bytesPerToken * float64(min(j.Budget/wholeShare, room/2)) / float64(len(j.owners()))),
	}
	var from origin
	if user == j.User {
		query.Except, query.Present = j.Session, j.RecordedIn
	} else {
		from.shared, query.Shared = user, true
	}
	found, err := a.Memory.Recall(ctx, query)
	if err != nil {
		return recollection{}, err
	}
	j.addCoverage(found.Items, found.Embedded, found.Notes)
	j.noteSpelling(found.Respelt)
	if j.Zone == nil && from.shared == "" {
		j.Zone = found.Zone
	}

	// A session that records this conversation has its turns, which are no news while they are in sight.
	var inSight []string
	if query.Present != "" {
		for _, m := range window {
			inSight = append(inSight, m.Plain())
		}
	}
	isNews := func(session string, c candidate) bool {
		if session != query.Present {
			return true
		} else if j.replayed != nil { // which has no window, and finds the turns that came later too
			verdict, _ := j.replayed.Verdict(c.hit().ID)
			return verdict.Rank > 0
		}
		return !slices.ContainsFunc(inSight, func(shown string) bool { return strings.Contains(shown, c.Text) })
	}
	r := recollection{intent: found.Intent}
	add := func(to *[]candidate, c candidate, competes bool) {
		if !competes {
			to = &j.held
		}
		*to = append(*to, c)
	}
	for i := range found.Facts {
		f := fact{&found.Facts[i], from}
		add(&r.facts, candidate{f.piece(), f}, !f.Pinned || from.shared != "")
	}
	for i := range found.Turns {
		t := pastTurn{&found.Turns[i], from}
		c := candidate{t.piece(), t}
		add(&r.said, c, isNews(t.Session, c))
	}
	for i := range found.Sentences {
		s := sentence{&found.Sentences[i], from}
		c := candidate{s.piece(), s}
		add(&r.said, c, isNews(s.Session, c))
	}
	slices.SortStableFunc(r.said, func(a, b candidate) int { return cmp.Compare(b.hit().Score, a.hit().Score) })
	return r, nil
}

// withoutRecalled leaves out the memories of turns that inserts quote as recalled lines. A
// session that records this conversation has those turns, and so does the parent of a fork.
func (j *job) withoutRecalled(candidates []candidate, inserts []*insert) []candidate {
	var quoted []string
	for _, in := range inserts {
		for _, piece := range in.Pieces {
			if n, ok := j.turnAt(int(piece.Position)); ok && piece.Section == "recalled" {
				quoted = append(quoted, j.turns[n].Message.Plain())
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		switch r := c.result.(type) {
		case pastTurn:
			return slices.ContainsFunc(quoted, func(text string) bool { return holds(text, r.Excerpt) })
		case sentence:
			return slices.ContainsFunc(quoted, func(text string) bool { return holds(text, r.In) })
		}
		return false
	})
}

// An origin says whose memory a result is from.
type origin struct {
	shared string // empty for the user's own
}

// speakerOf keeps another's user from being taken for the one who asks.
func (o origin) speakerOf(e memory.Excerpt) string {
	if o.shared != "" && e.Role == chat.User && e.Name == "" {
		return "someone"
	}
	return e.Speaker()
}

func (o origin) memoryPiece(label, session string, position int) *winnowv1.Piece {
	return &winnowv1.Piece{Section: "memories", Label: label, Session: session, Position: int32(position), SharedUser: o.shared}
}

// A pastTurn is a [result] from one of a user's other sessions.
type pastTurn struct {
	*memory.TurnHit
	origin
}

func (t pastTurn) hit() retrieve.Hit { return t.Hit }

func (t pastTurn) piece() budget.Piece {
	return budget.Piece{
		Kind: budget.Turn, Text: t.Text, Lead: t.Lead, Group: t.Item.Parent, Position: t.Item.Position, Source: t.shared,
		ID: t.Item.ID, Later: t.Later, Superseded: t.Superseded,
		Time: t.Time, Speaker: t.speakerOf(t.Excerpt), Continues: t.Index > 0, Unfinished: t.Index+1 < t.Parts,
	}
}

func (t pastTurn) receiptPiece() *winnowv1.Piece {
	return t.memoryPiece(memory.TurnID(t.Turn), t.Session, t.Position)
}

// A sentence is a [result] that is shown where it was said, without the rest of its turn.
type sentence struct {
	*memory.SentenceHit
	origin
}

func (s sentence) hit() retrieve.Hit { return s.Hit }

func (s sentence) piece() budget.Piece {
	in, offset := s.In, strings.Index(s.In.Text, s.Text)
	p := budget.Piece{
		Kind: budget.Turn, Text: s.Text, Group: in.Item.Parent, Position: in.Item.Position, Source: s.shared,
		ID: s.Hit.ID, Later: s.Later, Superseded: s.Superseded, Within: in.Item.ID, Offset: offset,
		Time: in.Time, Speaker: s.speakerOf(in), Continues: in.Index > 0 || offset != 0,
		Unfinished: in.Index+1 < in.Parts || !strings.HasSuffix(in.Text, s.Text),
	}
	if offset < 0 {
		p.Within = -1 // it straddles two parts, so neither holds it
	}
	return p
}

func (s sentence) receiptPiece() *winnowv1.Piece {
	return s.memoryPiece(memory.FactID(s.ID), s.Session, s.Position)
}

// A fact is a [result] from a user's facts.
type fact struct {
	*memory.FactHit
	origin
}

func (f fact) hit() retrieve.Hit { return f.Hit }

func (f fact) piece() budget.Piece {
	return budget.Piece{Kind: budget.Fact, Text: f.Text, Group: f.ID, Source: f.shared, ID: f.Hit.ID, Later: f.Later, Time: f.Time, Speaker: f.Key}
}

func (f fact) receiptPiece() *winnowv1.Piece {
	return f.memoryPiece(memory.FactID(f.ID), f.Session, f.Position)
}

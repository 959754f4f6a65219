package assemble

import (
	"cmp"
	"slices"
	"time"

	"github.com/winnow/winnow/budget"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// choose returns an insert of the best candidates that fit in so many tokens, or nil, and
// the rest. Those of the best that an earlier insert holds count against the room but
// are not shown again, so asking twice adds no filler.
func (j *job) choose(w *window, planned []*insert, candidates []candidate, tokens int) (*insert, []rejection) {
	day := j.Now.In(cmp.Or(j.Zone, j.Now.Location())).Format("Monday 2 January 2006")
	today := "Today is " + day + ".\n"
	dated := slices.ContainsFunc(w.inserts, func(in *insert) bool { return in.Day == day })
	if !dated && slices.ContainsFunc(candidates, isMemory) {
		tokens -= j.counter.Text(today)
	}

	opts := budget.SelectOptions{Counter: j.counter, Tokens: tokens}
	for _, m := range slices.Concat(j.prefix(), w.Messages) {
		opts.Held = append(opts.Held, m.Plain())
	}
	for _, in := range planned {
		opts.Held = append(opts.Held, in.Text)
	}
	selection, omitted := selectAmong(candidates, opts)
	var best []candidate
	for _, block := range selection.Blocks {
		best = append(best, pick(candidates, block.Pieces)...)
	}
	in := new(insert)
	if !dated && slices.ContainsFunc(best, isMemory) {
		in.Text, in.Day = today, day // without it, no date in a memory says how long ago that was
		in.spend("memories", j.counter.Text(today))
	}

	if len(w.inserts) > 0 {
		for _, earlier := range w.inserts {
			opts.Held = append(opts.Held, earlier.Text)
		}
		shown := itemsOf(w.inserts)
		candidates = slices.DeleteFunc(best, func(c candidate) bool { return shown[c.hit().ID] })
		var more []rejection
		selection, more = selectAmong(candidates, opts)
		omitted = append(omitted, more...)
	}
	if in.Text += selection.Text; in.Text == "" {
		return nil, omitted
	}
	in.describe(candidates, selection.Blocks)
	return in, omitted
}

// itemsOf returns what inserts quote of the record.
func itemsOf(inserts []*insert) map[int64]bool {
	items := map[int64]bool{}
	for _, in := range inserts {
		for _, id := range in.Items {
			items[id] = true
		}
	}
	return items
}

func isMemory(c candidate) bool { return c.Kind != budget.Passage }

func selectAmong(candidates []candidate, opts budget.SelectOptions) (selection budget.Selection, omitted []rejection) {
	pieces := make([]budget.Piece, len(candidates))
	for i, c := range candidates {
		pieces[i] = c.Piece
	}
	selection = budget.Select(pieces, opts)
	for _, o := range selection.Omitted {
		omitted = append(omitted, rejection{candidate: candidates[o.Piece], reason: Reason(o.Reason)})
	}
	return selection, omitted
}

// describe says what the blocks of an insert's text are, and where they are from.
func (in *insert) describe(candidates []candidate, blocks []budget.Block) {
	in.Citations = cite(candidates, blocks)
	for _, block := range blocks {
		run := pick(candidates, block.Pieces)
		piece := pieceOf(run...)
		piece.Tokens = int32(block.Tokens)
		in.Pieces = append(in.Pieces, piece)
		in.spend(piece.Section, block.Tokens)
		for _, c := range run {
			in.Items = append(in.Items, c.hit().ID)
			if f, ok := c.result.(fact); ok {
				in.Expires = sooner(in.Expires, f.Expires)
			}
		}
	}
	slices.SortStableFunc(in.Pieces, func(a, b shownPiece) int { return cmp.Compare(b.Relevance, a.Relevance) })
}

func (in *insert) spend(section string, tokens int) {
	if n := len(in.Sections); n == 0 || in.Sections[n-1].Name != section {
		in.Sections = append(in.Sections, &winnowv1.Section{Name: section})
	}
	in.Sections[len(in.Sections)-1].Tokens += int32(tokens)
}

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

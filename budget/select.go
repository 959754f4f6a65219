package budget

import (
	"cmp"
	"slices"
	"strings"
)

// SelectOptions bound a selection.
type SelectOptions struct {
	Counter *Counter
	// Tokens is the most that the selection's text may count.
	Tokens int
	// Held is the text that the prompt has already. It is not repeated.
	Held []string
}

// Reason says why a piece was left out.
type Reason string

// The reasons for leaving a piece out.
const (
	NoRoom    Reason = "no room left"
	Duplicate Reason = "the same text is already chosen"
	Held      Reason = "the prompt already holds it"
	Overtaken Reason = "there is no room for both it and the later statement on its subject"
)

// Selection is what [Select] chose.
type Selection struct {
	// Text shows the chosen pieces, fenced as data. It is empty if there are none.
	Text   string
	Tokens int
	// Blocks are in the order of Text.
	Blocks []Block
	// Omitted holds the other pieces, the best value for their tokens first.
	Omitted []Omission
}

// Block is one piece or, for passages, a run of neighbours.
type Block struct {
	Pieces []int // indexes into what Select was given
	Tokens int   // with its share of the headings and fences
}

// Omission is a piece that was left out.
type Omission struct {
	Piece  int
	Reason Reason
}

const (
	// bytesPerToken estimates a piece's size until it is worth counting.
	bytesPerToken = 4
	// maxBytesPerToken is more than prose or code ever reaches, so a piece that
	// would not fit even at this rate is not counted at all.
	maxBytesPerToken = 8
	// minRepeat is the shortest text, in bytes, that can be a duplicate. "Yes" means
	// something else each time.
	minRepeat = 24
)

// Select chooses pieces by value for each token that they would add, headings
// included, until nothing more fits. A piece's later one is chosen before it.
func Select(pieces []Piece, opts SelectOptions) Selection {
	s := selector{
		pieces: pieces, opts: opts, room: opts.Tokens, candidates: make([]candidate, len(pieces)),
		taken: map[location]*Piece{}, paid: map[heading]bool{}, texts: map[string]*candidate{},
	}
	named := map[int64]*candidate{}
	remaining := make([]*candidate, len(pieces))
	for i, p := range pieces {
		s.candidates[i] = candidate{index: i, shared: sharedText(p), own: ownText(p)}
		remaining[i], named[p.ID] = &s.candidates[i], &s.candidates[i]
	}
	delete(named, 0)
	for i, c := range remaining {
		if c.later, c.within = named[pieces[i].Later], named[pieces[i].Within]; c.within != nil {
			c.within.holds = append(c.within.holds, c)
		}
	}
	for len(remaining) > 0 {
		// Taking a piece makes its neighbours cheaper, so the order is then made anew.
		for _, c := range remaining {
			c.rate = s.rate(c)
		}
		slices.SortFunc(remaining, func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.rate, a.rate), a.index-b.index) })
		for i, chosen := 0, len(s.chosen); i < len(remaining) && len(s.chosen) == chosen; i++ {
			s.consider(remaining[i])
		}
		remaining = slices.DeleteFunc(remaining, func(c *candidate) bool { return c.decided })
	}
	return s.finish()
}

// A candidate is a piece and the text that showing it adds.
type candidate struct {
	index  int
	shared []heading // paid for once, by the first piece under them
	own    string    // its heading, unless it joins a neighbour

	later, within *candidate
	holds         []*candidate // those that are within it

	rate float64
	// A candidate is known if the prompt has its text: it was taken, or need not be.
	decided, known, taken bool
	cost                  int // when it was taken
}

type location struct {
	kind     Kind
	group    int64
	position int
}

type selector struct {
	pieces []Piece
	opts   SelectOptions
	room   int

	candidates []candidate // one for each piece
	chosen     []int       // in the order taken
	omitted    []Omission
	taken      map[location]*Piece
	paid       map[heading]bool
	texts      map[string]*candidate // the first that was taken with each
}

func estimate(text string) int { return len(text) / bytesPerToken }

// rate returns the value for each token of c, with all that taking it would bring.
func (s *selector) rate(c *candidate) float64 {
	value, cost := s.pieces[c.index].Value, s.cost(c, estimate)
	for _, part := range c.holds {
		if !part.decided {
			value += s.pieces[part.index].Value
		}
	}
	if later := c.later; later != nil && !later.decided {
		value, cost = value+s.pieces[later.index].Value, cost+s.cost(later, estimate)
	}
	return value / float64(1+cost)
}

// cost returns what c would add to the selection as it stands.
func (s *selector) cost(c *candidate, count func(string) int) int {
	p := &s.pieces[c.index]
	tokens := count(p.Text)
	for _, part := range c.holds {
		if part.taken {
			tokens -= count(s.pieces[part.index].Text) + count(part.own)
		}
	}
	for _, heading := range c.shared {
		if !s.paid[heading] {
			tokens += count(heading.text)
		}
	}
	if p.Kind == Passage {
		if before := s.taken[location{p.Kind, p.Group, p.Position - 1}]; before != nil && p.follows(*before) {
			return tokens + 1 + count(strings.TrimSpace(p.Lead))
		}
		if after := s.taken[location{p.Kind, p.Group, p.Position + 1}]; after != nil && after.follows(*p) {
			return tokens + 1 + count(strings.TrimSpace(after.Lead))
		}
	}
	return max(tokens+count(c.own), 0)
}

// consider takes c or leaves it out, unless that has been decided.
func (s *selector) consider(c *candidate) {
	if c.decided {
		return
	}
	c.decided = true
	reason := s.objection(c)
	// The later one is considered even if c does not fit, since it is what c stood for.
	if reason == "" || reason == NoRoom {
		for _, part := range append([]*candidate{c}, c.holds...) {
			if later := part.later; later != nil {
				if s.consider(later); !later.known && reason == "" {
					reason = Overtaken
				}
			}
		}
	}
	if reason == "" {
		if c.cost = s.cost(c, s.opts.Counter.Text); c.cost > s.room {
			reason = NoRoom
			if c.later != nil && c.later.taken && c.cost <= s.room+c.later.cost {
				reason = Overtaken
			}
		}
	}
	if c.known = reason != NoRoom && reason != Overtaken; reason != "" {
		s.omitted = append(s.omitted, Omission{c.index, reason})
		return
	}

	p := &s.pieces[c.index]
	c.taken = true
	s.room -= c.cost
	s.chosen = append(s.chosen, c.index)
	s.taken[location{p.Kind, p.Group, p.Position}] = p
	key := repeatKey(*p)
	s.texts[key] = cmp.Or(s.texts[key], c)
	for _, heading := range c.shared {
		s.paid[heading] = true
	}
}

// objection returns a reason to leave c out that needs no counting, or "".
func (s *selector) objection(c *candidate) Reason {
	p := s.pieces[c.index]
	text := strings.TrimSpace(p.Text)
	switch {
	case c.within != nil && c.within.taken:
		return Duplicate
	case len(p.Text)/maxBytesPerToken >= s.room && len(c.holds) == 0 && p.Within == 0:
		return NoRoom
	case len(text) < minRepeat && p.Within == 0:
		return ""
	case s.texts[repeatKey(p)] != nil && len(c.holds) == 0:
		return Duplicate
	case slices.ContainsFunc(s.opts.Held, func(held string) bool { return strings.Contains(held, text) }):
		return Held
	}
	return ""
}

// repeatKey is equal for pieces that say the same. The same words from someone
// else, or on another day, are new information.
func repeatKey(p Piece) string {
	key := strings.Join(strings.Fields(p.Text), " ")
	if p.Kind != Passage {
		key += "\n" + p.Speaker + "\n" + day(p.Time) + "\n" + p.Source
	}
	return key
}

// finish renders the selection. Tokens do not quite add up across joins, so the
// whole is counted, and the last pieces taken are dropped until it fits.
func (s *selector) finish() Selection {
	for {
		shown := slices.DeleteFunc(slices.Clone(s.chosen), s.isCovered)
		blocks := arrange(s.pieces, shown)
		text := render(s.pieces, blocks)
		tokens := s.opts.Counter.Text(text)
		if tokens <= s.opts.Tokens || len(s.chosen) == 0 {
			for _, i := range s.chosen {
				if s.isCovered(i) {
					s.omitted = append(s.omitted, Omission{i, Duplicate})
				}
			}
			s.excuseTwins()
			return Selection{Text: text, Tokens: tokens, Blocks: s.apportion(blocks, tokens), Omitted: s.omitted}
		}
		for over := tokens - s.opts.Tokens; over > 0 && len(s.chosen) > 0; {
			last := s.chosen[len(s.chosen)-1]
			s.chosen = s.chosen[:len(s.chosen)-1]
			s.candidates[last].taken = false
			over -= s.candidates[last].cost
			s.omitted = slices.Insert(s.omitted, 0, Omission{last, NoRoom})
		}
	}
}

// excuseTwins corrects the reason of a duplicate whose twin was dropped after it was chosen.
func (s *selector) excuseTwins() {
	for i, o := range s.omitted {
		if o.Reason != Duplicate || s.isCovered(o.Piece) {
			continue
		}
		if twin := s.texts[repeatKey(s.pieces[o.Piece])]; twin == nil || !twin.taken {
			s.omitted[i].Reason = NoRoom
		}
	}
}

// isCovered reports whether a piece lies within another that has been taken.
func (s *selector) isCovered(piece int) bool {
	within := s.candidates[piece].within
	return within != nil && within.taken
}

// apportion divides the text's tokens among its blocks, so that they add up.
func (s *selector) apportion(blocks []Block, tokens int) []Block {
	total := 0
	for _, i := range s.chosen {
		total += s.candidates[i].cost
	}
	spent := 0
	given := 0
	for b := range blocks {
		for _, i := range blocks[b].Pieces {
			spent += s.candidates[i].cost
			for _, part := range s.candidates[i].holds {
				if part.taken {
					spent += part.cost
				}
			}
		}
		blocks[b].Tokens = tokens*spent/cmp.Or(total, 1) - given
		given += blocks[b].Tokens
	}
	return blocks
}

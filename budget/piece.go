package budget

import (
	"strings"
	"time"
)

// Kind says what a Piece is, and so how it is shown.
type Kind int

// The kinds of piece, in the order that a prompt shows them.
const (
	Fact    Kind = iota // something known about the user
	Turn                // something said earlier
	Passage             // a chunk of a document
)

// Piece is a text that could go into a prompt.
type Piece struct {
	Kind Kind
	// Text is shown word for word or not at all.
	Text string
	// Value is how likely the piece is to be what the prompt needs, on any scale
	// that all the pieces share.
	Value float64

	// ID, unless 0, is what other pieces name this one by. A name that no piece has is ignored.
	ID int64
	// Later names the piece without which this one is not shown, since that says what has
	// become of it.
	Later int64
	// Within names the piece whose text holds this one's, at the byte Offset. If both are
	// chosen, only that one is shown.
	Within int64
	Offset int

	// Pieces of one Kind and Group whose Positions differ by one are neighbours,
	// and are shown as one text, joined by the Lead of the second. A Lead with more
	// than 100 bytes besides white space, such as skipped markup, keeps them apart.
	Group    int64
	Position int
	Lead     string

	// A Passage is cited by its Label, and placed by the rest. A Turn or a Fact has a
	// Source if it is not the user's own, and is shown under that name.
	Label  string
	Source string
	Trail  []string
	// Metadata is shown on a line of its own, in the order of its keys.
	Metadata map[string]string
	// First and Last count from 1, and are 0 if there is nothing to count. They are
	// lines, unless Unit names something else in the singular: "page", or "sheet 2,
	// row". Passages in different Units are not neighbours.
	Unit        string
	First, Last int

	// A Turn or a Fact is dated. Speaker says who said it, or for a Fact what
	// it is about.
	Time    time.Time
	Speaker string
	// Continues marks a part of a Turn other than its start, and Unfinished one other than its end.
	Continues, Unfinished bool
	// Superseded marks a Turn that states what is known to hold no longer.
	Superseded bool
}

// maxLead is about the size of the header that joining two passages saves.
const maxLead = 100

// follows reports whether p comes directly after before in their source.
func (p Piece) follows(before Piece) bool {
	return p.Kind == before.Kind && p.Group == before.Group && p.Unit == before.Unit && p.Position == before.Position+1 &&
		p.Within == 0 && before.Within == 0 && len(strings.TrimSpace(p.Lead)) <= maxLead
}

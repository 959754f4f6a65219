package memory

import (
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Query is a question put to one owner's memory.
type Query struct {
	Owner
	Text string
	// Before holds the turns before Text; see [retrieve.Query].
	Before []retrieve.Turn
	// Now is what "last week" is read against, and when facts must hold; the
	// present if zero.
	Now time.Time
	// Zone is where the owner's days begin and end. If it is nil, that is the zone of
	// their latest turn.
	Zone *time.Location
	// AsOf, unless zero, shows the past: the facts that held then, and the turns
	// said by then.
	AsOf time.Time
	// Except names a session to leave out.
	Except string
	// Present names a session that records this conversation, and so is not the last one.
	Present string
	// Shared says that the owner is not the one who asks, so "I" and "last time" are not theirs.
	Shared bool
	// Filter, unless nil, says whether a fact's metadata is wanted. Turns have none.
	Filter func(metadata string) bool
	// Limit is the most turns, and the most facts. Beyond it come only the later statements
	// that those call for, and a whole history.
	Limit int
	// WholeBytes is the size up to which a history is returned whole, whatever the question.
	WholeBytes int
	Mode       retrieve.Mode
	// Without names ranking signals to turn off, or is "all".
	Without []string
	// Weights, unless nil, ranks turns in place of [DefaultWeights].
	Weights retrieve.Weights
}

func (q Query) uses(signal string) bool {
	return !slices.Contains(q.Without, signal) && !slices.Contains(q.Without, "all")
}

func (q Query) allows(metadata string) bool {
	if metadata == "" {
		metadata = "{}"
	}
	return q.Filter == nil || q.Filter(metadata)
}

// Found is what a search of memory found.
type Found struct {
	Turns []TurnHit // best first
	Facts []FactHit // best first
	// Sentences are those that [Memory.Notice] kept, best first. Their scores are on the
	// scale of the turns'.
	Sentences []SentenceHit
	Intent    Intent
	// Zone is the one in which the question was read.
	Zone *time.Location
	// Items is how many items the owner has, and Embedded how many have vectors.
	Items, Embedded int
	Notes           []string
	// Respelt is as in [retrieve.Result].
	Respelt string
}

// Standing is how something that was found stands to the rest.
type Standing struct {
	// Later, unless 0, is the item of a later fact or sentence on the same subject. That
	// has been found too.
	Later int64
	// Yields says that the later one answers the question as well, and so goes first.
	Yields bool
	// Superseded says that this states a fact which no longer holds.
	Superseded bool
	// Whole says that it is part of a history within [Query.WholeBytes].
	Whole bool
}

// TurnHit is a part of a turn that a search found.
type TurnHit struct {
	Excerpt
	Hit retrieve.Hit
	Standing
}

// FactHit is a fact that a search found.
type FactHit struct {
	Fact
	Hit retrieve.Hit
	Standing
}

// SentenceHit is a sentence that a search found, and the part of a turn that holds it.
type SentenceHit struct {
	FactHit
	In Excerpt
	// Present says that it is from the session in [Query.Except], and is here only as the
	// later statement of another.
	Present bool
}

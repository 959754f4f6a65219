// Package texts describes what is kept of calls, so that the record can store each thing once
// for its user: the turns behind handles, and the prompts and questions of receipts.
//
// A text is named by a digest of its content, and may be made of other texts. One that the
// record has already is not written again, nor are its parts looked at. So a write costs
// what is new, however long the history is and wherever it begins.
package texts

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"time"

	"github.com/winnow/winnow/chat"
)

// Kind says what a text is.
type Kind string

// The kinds. All but the last two are words of a user's or of Winnow's.
const (
	Message  Kind = "message" // in its provider's JSON
	Tool     Kind = "tool"    // likewise
	Insert   Kind = "insert"
	Question Kind = "question"
	// Sent is its parts as a prompt had them: joined, or with a cache mark.
	Sent Kind = "sent"
	// List is its parts in order. Its body has notes on them.
	List Kind = "list"
)

// A Text is never changed. Unless it is a list, one that has parts is stored as a patch of them.
type Text struct {
	Kind  Kind
	Body  string
	Parts []*Text
	// Series, if set, names texts that are often much alike, so that one may be stored as a
	// patch of another. That keeps the other on the disk, so they must be deleted together.
	Series string

	digest digest
}

type digest [16]byte

// Digest names the text among its user's.
func (t *Text) Digest() string { return base64.RawURLEncoding.EncodeToString(t.digest[:]) }

// New returns a text that is made of parts, if any are given.
func New(kind Kind, body string, parts ...*Text) *Text {
	h := sha256.New()
	_, _ = io.WriteString(h, string(kind)) // a hash never fails
	h.Write([]byte{0, byte(len(parts) >> 8), byte(len(parts))})
	for _, part := range parts {
		h.Write(part.digest[:])
	}
	_, _ = io.WriteString(h, body)
	var sum [sha256.Size]byte
	return &Text{Kind: kind, Body: body, Parts: parts, digest: digest(h.Sum(sum[:0]))}
}

// OfMessage returns a message's text, and reads none of it if its sum is known.
func OfMessage(m chat.Message) *Text {
	sum := m.Checksum()
	return &Text{Kind: Message, Body: m.String(), digest: digest(sum[:])}
}

// InSeries returns t as one of a series within a group of texts that are deleted together.
// It keeps the text that it is a patch of, so it is not shared with any other group, nor with
// another day's calls: one that stayed in use would keep that text from ever expiring.
func (t *Text) InSeries(group, series string, now time.Time) *Text {
	apart, group := *t, now.UTC().Format(time.DateOnly)+group
	apart.digest, apart.Series = New(t.Kind, group, t).digest, New(t.Kind, series+" "+group).Digest()
	return &apart
}

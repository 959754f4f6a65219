package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/texts"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// The kinds of message, beside the forms that a turn can be pruned to. See winnow.v1.Origin.
const (
	Instructions = "instructions"
	Turn         = "turn"
	Summary      = "summary"
	Bridge       = "bridge"
	Insert       = "insert"
	mended       = "mended"
)

// Prompt is what a call returned, and where each message came from.
type Prompt struct {
	Format   chat.Format
	Tools    []chat.Tool
	System   *Message // nil if there is no such field
	Messages []Message
	// Inserts names those of the journal's that it holds.
	Inserts []string
	// Expires is when the first of the facts in it does, or zero.
	Expires time.Time
	// Whole keeps the caller's text too.
	Whole bool
}

// Message is one of a prompt's, or its system field.
type Message struct {
	Kind     string
	Position int // -1 if it stands for no turn
	Tokens   int
	Role     chat.Role
	// Sent is its JSON, which was made of From and Inserts, and may have a cache mark.
	Sent            string
	From            []chat.Message
	Inserts         []*winnowv1.Insert
	ThinkingDropped bool
}

// isCallers reports whether a kind of message is made of text that nothing else stores. The
// originals of the others are behind handles.
func isCallers(kind string) bool { return kind == Instructions || kind == Turn || kind == mended }

// quotesHistory reports whether what is stored of p holds anything that its caller sent.
func (p *Prompt) quotesHistory() bool {
	return p.Whole || slices.ContainsFunc(p.Messages, func(m Message) bool { return !isCallers(m.Kind) && m.Kind != Insert })
}

// A prompt is stored as a list. After its header and its tools, each entry has one
// message: a note, the message if it is kept, and its inserts.
type header struct {
	Format    chat.Format `json:"format"`
	Tools     int         `json:"tools,omitempty"` // how many are kept
	ToolsSum  string      `json:"tools_sum,omitempty"`
	HasSystem bool        `json:"system,omitempty"`
	Whole     bool        `json:"whole,omitempty"`
	Expires   time.Time   `json:"expires,omitzero"`
}

// The fields of a message's note, which tabs part. Its position is given as a step from the last,
// so that the notes stay the same when a history loses its start.
const (
	noteKind = iota
	noteRole
	noteStep
	noteTokens
	noteThinking // "dropped", or empty
	noteSum      // of what it says, so that a change shows though the text is not kept
	noteInserts  // and on: the sections of each
)

// sumBytes is enough to tell a prompt's messages apart.
const sumBytes = 5

// text returns p as it is stored for a session, or for none.
func (p *Prompt) text(session string, now time.Time) *texts.Text {
	h := header{Format: p.Format, HasSystem: p.System != nil, Whole: p.Whole, Expires: p.Expires}
	entries := make([]texts.Entry, 1, len(p.Messages)+3)
	if len(p.Tools) > 0 {
		sum := sha256.New()
		tools := make([]texts.Entry, len(p.Tools))
		for i, tool := range p.Tools {
			t := texts.New(texts.Tool, string(tool.JSON()))
			tools[i].Texts = []*texts.Text{t}
			sum.Write([]byte(t.Digest()))
		}
		if h.ToolsSum = hex.EncodeToString(sum.Sum(nil)[:sumBytes]); p.Whole {
			h.Tools, entries = len(tools), append(entries, texts.Entry{Texts: []*texts.Text{texts.NewList(tools)}})
		}
	}
	note, _ := json.Marshal(h) // a fact's expiry is a valid time
	entries[0].Note = string(note)
	if p.System != nil {
		entries = append(entries, p.entry(*p.System, "", session, now))
	}
	position := 0
	for _, m := range p.Messages {
		step := ""
		if m.Position >= 0 {
			step, position = strconv.Itoa(m.Position-position), m.Position
		}
		entries = append(entries, p.entry(m, step, session, now))
	}
	return texts.NewList(entries)
}

func (p *Prompt) entry(m Message, step, session string, now time.Time) texts.Entry {
	var sum [sha256.Size]byte
	mix := func(more [sha256.Size]byte) {
		for i := range sumBytes {
			sum[i] = 3*sum[i] ^ more[i]
		}
	}
	kept := p.Whole || !isCallers(m.Kind)
	var from, inserts []*texts.Text
	for _, source := range m.From {
		if mix(source.Digest()); !kept {
			continue
		}
		t := texts.OfMessage(source)
		if m.Kind == Summary || m.Kind == Instructions && m.Position < 0 {
			// These are written anew for every call of some clients, and change little. Neither
			// holds a passage or a fact, so they go only with their conversation.
			t = t.InSeries(session, m.Kind, now)
		}
		from = append(from, t)
	}
	fields := []string{noteKind: m.Kind, noteRole: string(m.Role), noteStep: step, noteTokens: strconv.Itoa(m.Tokens), noteSum: ""}
	if m.ThinkingDropped {
		fields[noteThinking] = "dropped"
	}
	for _, in := range m.Inserts {
		t := texts.New(texts.Insert, in.Text)
		mix(sha256.Sum256([]byte(t.Digest())))
		inserts, fields = append(inserts, t), append(fields, strings.Join(in.Sections, ","))
	}
	fields[noteSum] = hex.EncodeToString(sum[:sumBytes])
	e := texts.Entry{Note: strings.Join(fields, "\t"), Texts: inserts}
	switch {
	case !kept:
	case len(from) == 1 && len(inserts) == 0 && from[0].Body == m.Sent:
		e.Texts = from
	default:
		e.Texts = append([]*texts.Text{texts.New(texts.Sent, m.Sent, slices.Concat(from, inserts)...)}, inserts...)
	}
	return e
}

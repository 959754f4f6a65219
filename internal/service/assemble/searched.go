package assemble

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/receipt"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// maxAsked is the longest question, in bytes, that is kept whole with a receipt.
const maxAsked = 16 << 10

// A Search is what one call looked for, within which limits, and what it made of all that it
// found. It is kept with the call's receipt as JSON, which holds ids and no text.
type Search struct {
	Settings Settings `json:"settings"`
	Space    space    `json:"space"`
	// Room is what memories and passages could take, and Limit names what set it.
	Room  int    `json:"room"`
	Limit string `json:"limit"`
	// Shown has the items that the prompt's inserts quote, whichever call added them.
	Shown []int64 `json:"shown,omitempty"`
	// Key is the same for the calls that work on one question, of which only the first has a Ledger.
	Key    string  `json:"key"`
	Ledger *Ledger `json:"ledger,omitempty"`
	// Asked is the caller's text, and so is kept apart. It is nil if it was not kept.
	Asked *Asked `json:"-"`

	job *job // nil for one that was read from the record
}

// Settings are the parts of a [Request] that bear on what is added to its conversation.
type Settings struct {
	User            string   `json:"user,omitempty"`
	Session         string   `json:"session,omitempty"`
	RecordedIn      string   `json:"recorded_in,omitempty"`
	SharedUsers     []string `json:"shared_users,omitempty"`
	WithoutMemories bool     `json:"without_memories,omitempty"`

	Model      string      `json:"model"`
	Format     chat.Format `json:"format"`
	Margin     *float64    `json:"margin,omitempty"`
	Budget     int         `json:"budget,omitempty"`
	TailBudget *int        `json:"tail_budget,omitempty"`

	Collections     []string      `json:"collections,omitempty"`
	Filter          corpus.Filter `json:"filter,omitzero"`
	Rerank          bool          `json:"rerank,omitempty"`
	Mode            retrieve.Mode `json:"mode,omitempty"`
	Without         []string      `json:"without,omitempty"`
	PreferNewer     string        `json:"prefer_newer,omitempty"`
	MinRelevance    float64       `json:"min_relevance,omitempty"`
	PassageMetadata []string      `json:"passage_metadata,omitempty"`
	// AsQuery says that the question is the request's query, and not its latest message.
	AsQuery bool `json:"as_query,omitempty"`

	Now      time.Time `json:"now"`
	NowGiven bool      `json:"now_given,omitempty"`
	// Zone is the offset, in seconds, of the zone in which the question was read.
	Zone *int `json:"zone,omitempty"`
}

// Asked is the text that was searched for.
type Asked struct {
	Text   string          `json:"text"`
	Before []retrieve.Turn `json:"before,omitempty"`
	// Respelt has each spelling under which a source was searched, with "" for Text's own.
	Respelt []string `json:"respelt,omitempty"`
	// Partial says that the call searched for more than this.
	Partial bool `json:"partial,omitempty"`
}

// Spelt returns the texts that the sources were searched for.
func (a *Asked) Spelt() (texts []string) {
	for _, text := range a.Respelt {
		texts = append(texts, cmp.Or(text, a.Text))
	}
	return texts
}

// A trace is what a job notes for its [Search].
type trace struct {
	space   space
	ranked  [][]candidate // each source's, best first
	held    []candidate   // see [Ledger.Held]
	respelt []string
	// replayed is the search that the job makes again, if it does.
	replayed *Search
}

func (t *trace) noteSpelling(respelt string) {
	if !slices.Contains(t.respelt, respelt) {
		t.respelt = append(t.respelt, respelt)
	}
}

// A Ledger has every candidate of a search, where a receipt has only the best of those left out.
type Ledger struct {
	Lists []list `json:"lists,omitempty"`
	// Reasons has each reason once, with its wording in this call.
	Reasons [][2]string `json:"reasons,omitempty"`
	// Held has the items that were found, and did not compete since the prompt has them anyway.
	Held       []int64 `json:"held,omitempty"`
	Unembedded []int64 `json:"unembedded,omitempty"`
	// Items and Embedded are the receipt's coverage.
	Items    int `json:"items"`
	Embedded int `json:"embedded"`
	// Failed says that the sources could not be searched.
	Failed bool `json:"failed,omitempty"`
}

// A list is the candidates that were ranked together, best first. It is in columns to be small.
type list struct {
	Items       []int64 `json:"items"`
	Thousandths []int   `json:"relevance"`
	Reasons     []int   `json:"reasons"` // into [Ledger.Reasons]
}

// A Verdict is what a search made of one item.
type Verdict struct {
	// Reason is "" if the item was chosen. Wording is as a receipt would give it.
	Reason  Reason
	Wording string
	// Rank counts from 1, and is 0 for an item that did not compete.
	Rank, Ranked int
	Relevance    float64 // rounded down
	Unembedded   bool
}

// InPrompt reports whether the prompt has the item's text.
func (v Verdict) InPrompt() bool { return v.Reason == "" || v.Reason == Held || v.Reason == Duplicate }

// Verdict returns what became of an item, unless it was not found.
func (s *Search) Verdict(item int64) (v Verdict, found bool) {
	if l := s.Ledger; l != nil {
		if slices.Contains(l.Held, item) {
			v, found = Verdict{Reason: Held, Wording: string(Held)}, true
		}
		for _, list := range l.Lists {
			if i := slices.Index(list.Items, item); i >= 0 {
				reason := l.Reasons[list.Reasons[i]]
				v, found = Verdict{
					Reason: Reason(reason[0]), Wording: reason[1], Rank: i + 1, Ranked: len(list.Items),
					Relevance: float64(list.Thousandths[i]) / 1000, Unembedded: slices.Contains(l.Unembedded, item),
				}, true
			}
		}
	}
	if slices.Contains(s.Shown, item) {
		v.Reason, v.Wording, found = "", "", true
	}
	return v, found
}

// SameOrder reports whether two searches found the same, in the same order.
func (l *Ledger) SameOrder(other *Ledger) bool {
	return slices.EqualFunc(l.Lists, other.Lists, func(a, b list) bool { return slices.Equal(a.Items, b.Items) })
}

// Considered is something that a search found.
type Considered struct {
	*winnowv1.Piece // with its text
	Hit             retrieve.Hit
}

// Considered returns all that a search found, unless it was read from the record.
func (s *Search) Considered() (all []Considered) {
	if s.job == nil {
		return nil
	}
	for _, c := range slices.Concat(s.job.held, slices.Concat(s.job.ranked...)) {
		piece := pieceOf(c).Piece
		piece.Text, piece.Tokens = c.Text, int32(s.job.counter.Text(c.Text))
		all = append(all, Considered{piece, c.hit()})
	}
	return all
}

// search describes the job's, once the receipt has its included pieces.
func (j *job) search(w *window) *Search {
	if j.addsNothing {
		return nil
	}
	s := &Search{
		Settings: j.searchSettings(), Space: j.space, Room: max(j.room()-j.space.Recalled, 0), Limit: j.limit(),
		Shown: slices.Sorted(maps.Keys(itemsOf(w.inserts))), Key: j.journal.settings + fmt.Sprint(" ", j.asked.turn), job: j,
	}
	if j.searched {
		s.Ledger = j.searchLedger(s.Shown)
		s.Asked = &Asked{Text: j.asked.text, Before: retrieve.Readings("", j.asked.before)[0].Before, Respelt: j.respelt}
	}
	return s
}

func (j *job) searchSettings() Settings {
	s := Settings{
		User: j.User, Session: j.Session, RecordedIn: j.RecordedIn, SharedUsers: j.SharedUsers, WithoutMemories: j.WithoutMemories,
		Model: j.Model, Format: j.Format, Margin: j.margin, TailBudget: j.TailBudget,
		Collections: j.Collections, Filter: j.Filter, Rerank: j.Rerank, Mode: j.Mode, Without: j.Without, PreferNewer: j.PreferNewer,
		MinRelevance: j.MinRelevance, PassageMetadata: j.PassageMetadata, AsQuery: j.Query != "", Now: j.Now, NowGiven: j.NowGiven,
	}
	if !j.unbudgeted {
		s.Budget = j.Budget
	}
	if j.Zone != nil {
		_, offset := j.Now.In(j.Zone).Zone()
		s.Zone = &offset
	}
	return s
}

func (j *job) searchLedger(shown []int64) *Ledger {
	coverage := j.receipt.GetCoverage()
	l := &Ledger{Items: int(coverage.GetItems()), Embedded: int(coverage.GetWithVectors()), Failed: j.unsearched}
	for _, c := range j.held {
		if j.replayed == nil { // only the call itself saw the conversation
			l.Held = append(l.Held, c.hit().ID)
		}
	}
	rejected := make(map[int64]*rejection, len(j.rejected))
	for i, r := range j.rejected {
		rejected[r.hit().ID] = &j.rejected[i]
	}
	for _, candidates := range j.ranked {
		var list list
		for _, c := range candidates {
			hit := c.hit()
			var reason [2]string
			if r := rejected[hit.ID]; r != nil {
				reason = [2]string{string(r.reason), j.reasonFor(*r)}
			} else if _, ok := slices.BinarySearch(shown, hit.ID); !ok {
				reason = [2]string{string(Held), string(Held)} // as recalled lines
			}
			if !slices.Contains(l.Reasons, reason) {
				l.Reasons = append(l.Reasons, reason)
			}
			list.Items = append(list.Items, hit.ID)
			list.Thousandths = append(list.Thousandths, int(1000*hit.Relevance))
			list.Reasons = append(list.Reasons, slices.Index(l.Reasons, reason))
			if !hit.HasVector {
				l.Unembedded = append(l.Unembedded, hit.ID)
			}
		}
		l.Lists = append(l.Lists, list)
	}
	return l
}

// encodeSearch returns what is kept with a receipt: the search, and apart from it the caller's
// text. Of a request that is not kept whole, that is no more than the receipt's question.
func (a *Assembler) encodeSearch(s *Search, whole bool) (search, asked []byte) {
	if s == nil {
		return nil, nil
	}
	search, _ = json.Marshal(s) // it has only strings and finite numbers
	// With nothing to search, the turns before the question were not read, and the receipt has the rest.
	if s.Asked == nil || !s.job.searches && len(s.Asked.Before) > 0 {
		return search, nil
	}
	kept := *s.Asked
	kept.Text = a.Redactor.Text(kept.Text) // a query is not redacted as messages are
	if short := receipt.Question(kept.Text); short != strings.TrimSpace(kept.Text) && (!whole || len(kept.Text) > maxAsked) {
		kept.Text = short
	}
	if kept.Text != s.Asked.Text {
		kept.Respelt, kept.Partial = nil, true
	}
	if len(kept.Before) > 0 && !whole {
		kept.Before, kept.Partial = nil, true
	}
	asked, _ = json.Marshal(kept)
	return search, asked
}

// DecodeSearch reads what was kept with a receipt. asked may be empty.
func DecodeSearch(search, asked []byte) (*Search, error) {
	s := new(Search)
	err := json.Unmarshal(search, s)
	if err == nil && len(asked) > 0 {
		err = json.Unmarshal(asked, &s.Asked)
	}
	return s, err
}

package explain

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

const (
	maxSubjects = 5
	// searchDepth is how many hits by keyword are read for the words that were named.
	searchDepth = 200
)

// A subject is something that was asked about, and its finding so far.
type subject struct {
	*winnowv1.Finding
	// items are what would stand for it in a prompt, and pieces describes those that Piece does not.
	items  []int64
	pieces map[int64]*winnowv1.Piece

	doc   *corpus.Document
	whole bool // it is all of doc

	user string // whose memory it is
	fact *memory.Fact
	turn *memory.Excerpt
}

// subjects returns what the inquiry names: by its label, else by its name, else by its words.
func (in *inquiry) subjects(ctx context.Context) ([]*subject, error) {
	if found, err := in.labelled(ctx); err != nil || len(found) > 0 {
		return found, err
	} else if labelPattern.MatchString(strings.ToLower(in.About)) {
		in.note("nothing has this label, so it was taken for a name or a word: what had it may be deleted, replaced or another user's")
	}
	named, err := in.Assembler.Corpus.Named(ctx, in.tenant, in.About, in.base.Collections)
	if err != nil {
		return nil, err
	}
	found, err := in.files(ctx, named)
	if err != nil {
		return nil, err
	}
	if !named.Exact {
		worded, err := in.worded(ctx, hasPhrase(in.About))
		if err == nil && len(found)+len(worded) == 0 {
			if worded, err = in.worded(ctx, hasTerms(in.About)); len(worded) > 0 {
				in.note("nothing has these words in this order, but the texts below have all of them")
			}
		}
		if err != nil {
			return nil, err
		}
		// A text that mentions a file is no answer to whether the file is stored.
		if len(found) == 0 && (len(worded) == 0 || path.Ext(in.About) != "" && !strings.Contains(in.About, " ")) {
			in.reply.NearNames = named.Near
			found = append(found, in.missing(len(worded) > 0))
		}
		found = append(found, worded...)
	}
	if len(found) > maxSubjects {
		in.note("more than these answer to it: give more of the name, or more words")
	}
	return found[:min(len(found), maxSubjects)], nil
}

func (in *inquiry) missing(mentioned bool) *subject {
	s := &subject{Finding: &winnowv1.Finding{Piece: new(winnowv1.Piece), Outcome: notStored}}
	s.Piece.Reason = "no document has this name, and no ingest reported skipping it"
	if !mentioned {
		s.note("no passage has these words")
	}
	if users := in.users(); len(users) > 0 && !mentioned {
		s.note("nor has a fact or a turn of %s", quoted(users))
	}
	if in.earlier {
		s.note("if it was stored at the time of the call, it has been deleted or replaced since")
	}
	return s
}

// users returns those in whose memories a subject is looked for.
func (in *inquiry) users() (users []string) {
	for _, user := range slices.Concat([]string{in.receipt.User}, in.base.SharedUsers, []string{in.Owner}) {
		if user != "" && !slices.Contains(users, user) {
			users = append(users, user)
		}
	}
	return users
}

var labelPattern = regexp.MustCompile(`^\[?([dft])(\d{1,18})\]?$`)

func (in *inquiry) labelled(ctx context.Context) (found []*subject, err error) {
	match := labelPattern.FindStringSubmatch(strings.ToLower(in.About))
	if match == nil {
		return nil, nil
	}
	id, _ := strconv.ParseInt(match[2], 10, 64) // 18 digits always fit
	if match[1] == "d" {
		passages, err := in.Assembler.Corpus.Passage(ctx, in.collections, id)
		for _, p := range passages {
			found = append(found, passageSubject(p))
		}
		return found, err
	}
	for _, user := range in.users() {
		var more []*subject
		if match[1] == "t" {
			more, err = in.turnByID(ctx, user, id)
		} else {
			var facts []memory.Fact
			facts, err = in.facts(ctx, user, func(f memory.Fact) bool { return f.ID == id })
			for _, f := range facts {
				more = append(more, in.factSubject(user, f))
			}
		}
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func (in *inquiry) turnByID(ctx context.Context, user string, id int64) ([]*subject, error) {
	parts, err := in.Store.TurnExcerpts(ctx, []int64{id})
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	session, err := in.Assembler.Memory.Session(ctx, memory.Owner{Tenant: in.tenant, User: user}, parts[0].Session)
	if errors.Is(err, memory.ErrNotFound) || err == nil && session.ID != parts[0].Item.Parent {
		return nil, nil // it is another's
	} else if err != nil {
		return nil, err
	}
	s := in.turnSubject(user, parts[0])
	for _, part := range parts[1:] {
		s.add(part.Item.ID, in.turnSubject(user, part).Piece)
	}
	return []*subject{s}, nil
}

// files returns the documents and the skipped files that have a name.
func (in *inquiry) files(ctx context.Context, named corpus.Named) (found []*subject, err error) {
	for _, p := range named.Documents {
		s, err := in.documentSubject(ctx, p)
		if err != nil {
			return nil, err
		}
		found = append(found, s)
	}
	for _, skip := range named.Skips {
		reason := "ingest skipped it: " + skip.Reason
		if skip.Failed {
			reason = "ingest could not read it: " + skip.Reason
		}
		at := slices.IndexFunc(found, func(s *subject) bool { return s.Piece.Collection == skip.Collection && s.Piece.DocumentId == skip.ID() })
		if at >= 0 {
			found[at].note("what is stored may be an older edition, since a later %s", reason)
			continue
		}
		piece := &winnowv1.Piece{Section: "passages", Collection: skip.Collection, DocumentId: skip.ID(), Path: skip.Path, Reason: reason}
		found = append(found, &subject{Finding: &winnowv1.Finding{Piece: piece, Outcome: skipped}})
	}
	return found, nil
}

// worded returns the facts, turns and passages that have the words, and the documents of that title.
func (in *inquiry) worded(ctx context.Context, hasWords func(text string) bool) (found []*subject, err error) {
	for _, user := range in.users() {
		more, err := in.remembered(ctx, user, hasWords)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	if len(in.collections) == 0 {
		return found, nil
	}
	hits, err := in.Assembler.Corpus.Search(ctx, corpus.Query{
		Tenant: in.tenant, Collections: slices.Collect(maps.Values(in.collections)), Text: in.About, Limit: searchDepth, Mode: retrieve.KeywordOnly,
	})
	titled := map[int64]bool{}
	for _, p := range hits.Passages {
		switch {
		case len(found) > maxSubjects || titled[p.Parent]:
		case plain(p.Document.Title) == plain(in.About):
			s, err := in.documentSubject(ctx, p)
			if err != nil {
				return nil, err
			}
			found, titled[p.Parent] = append(found, s), true
		case hasWords(p.Text):
			found = append(found, passageSubject(p))
		}
	}
	return found, err
}

func (in *inquiry) remembered(ctx context.Context, user string, hasWords func(text string) bool) (found []*subject, err error) {
	facts, err := in.facts(ctx, user, func(f memory.Fact) bool { return hasWords(f.Text) || plain(f.Key) == plain(in.About) })
	if err != nil {
		return nil, err
	}
	for _, f := range facts {
		if f.Salience == 0 {
			found = append(found, in.factSubject(user, f))
		}
	}
	said, err := in.Assembler.Memory.RecallTurns(ctx, memory.Query{
		Owner: memory.Owner{Tenant: in.tenant, User: user}, Text: in.About, Limit: searchDepth, Mode: retrieve.KeywordOnly,
	})
	for _, t := range said.Turns {
		if !hasWords(t.Text) {
			continue
		}
		s := in.turnSubject(user, t.Excerpt)
		// A lasting sentence that has the words may be shown without the rest of its turn.
		for _, f := range facts {
			if f.Salience > 0 && f.Turn == t.Turn {
				s.add(f.Item, in.factSubject(user, f).Piece)
			}
		}
		found = append(found, s)
	}
	return found, err
}

// facts returns those of a user's that are wanted, whether or not they hold. Of a fact's stretches
// it is the last that had begun by the call's time, or else the first.
func (in *inquiry) facts(ctx context.Context, user string, wanted func(memory.Fact) bool) (facts []memory.Fact, err error) {
	all, err := in.Assembler.Memory.Facts(ctx, memory.FactQuery{Owner: memory.Owner{Tenant: in.tenant, User: user}, History: true})
	seen := map[int64]int{}
	for _, f := range slices.Backward(all) {
		if at, again := seen[f.ID]; !again && wanted(f) {
			seen[f.ID], facts = len(facts), append(facts, f)
		} else if again && in.search != nil && facts[at].Time.After(in.search.Settings.Now) {
			facts[at] = f
		}
	}
	return facts, err
}

// hasPhrase returns a test for some words, whatever their case and spacing.
func hasPhrase(words string) func(text string) bool {
	return func(text string) bool { return strings.Contains(plain(text), plain(words)) }
}

// hasTerms returns a test for some words in any order and form.
func hasTerms(words string) func(text string) bool {
	wanted := retrieve.ContentTerms(words)
	return func(text string) bool {
		terms := retrieve.ContentTerms(text)
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(terms, term) })
	}
}

func plain(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

func newSubject(item int64, piece *winnowv1.Piece) *subject {
	return &subject{Finding: &winnowv1.Finding{Piece: piece}, items: []int64{item}}
}

func (s *subject) add(item int64, piece *winnowv1.Piece) {
	if s.pieces == nil {
		s.pieces = map[int64]*winnowv1.Piece{}
	}
	s.items, s.pieces[item] = append(s.items, item), piece
}

func passageSubject(p corpus.Passage) *subject {
	s := newSubject(p.ID, assemble.ToPiece(p))
	s.doc = p.Document
	return s
}

func (in *inquiry) documentSubject(ctx context.Context, p corpus.Passage) (*subject, error) {
	content, err := in.Assembler.Corpus.Content(ctx, in.tenant, p.Collection, p.Document.ID)
	piece := &winnowv1.Piece{Section: "passages", Collection: p.Collection, DocumentId: content.ID, Path: content.Path}
	s := &subject{Finding: &winnowv1.Finding{Piece: piece}, doc: &content.Document, whole: true}
	for _, chunk := range content.Chunks {
		s.add(chunk.ID, assemble.ToPiece(corpus.Passage{Chunk: chunk, Document: s.doc, Collection: p.Collection}))
	}
	return s, err
}

func (in *inquiry) factSubject(user string, f memory.Fact) *subject {
	s := newSubject(f.Item, in.memoryPiece(user, memory.FactID(f.ID), f.Session, f.Position, f.Text))
	s.user, s.fact = user, &f
	return s
}

func (in *inquiry) turnSubject(user string, e memory.Excerpt) *subject {
	s := newSubject(e.Item.ID, in.memoryPiece(user, memory.TurnID(e.Turn), e.Session, e.Position, e.Text))
	s.user, s.turn = user, &e
	return s
}

func (in *inquiry) memoryPiece(user, label, session string, position int, text string) *winnowv1.Piece {
	piece := &winnowv1.Piece{Section: "memories", Label: label, Session: session, Position: int32(position), Text: text}
	if user != in.receipt.User {
		piece.SharedUser = user
	}
	return piece
}

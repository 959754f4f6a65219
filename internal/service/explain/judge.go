package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// The outcomes of a finding.
const (
	included    = "included"
	leftOut     = "left_out"
	rankedLow   = "ranked_low"
	notEmbedded = "not_embedded"
	pruned      = "pruned"
	notSearched = "not_searched"
	filtered    = "filtered"
	superseded  = "superseded"
	storedLater = "stored_later"
	skipped     = "skipped"
	notStored   = "not_stored"
	unknown     = "unknown"
)

func (s *subject) conclude(outcome, format string, args ...any) {
	s.Outcome, s.Piece.Reason = outcome, fmt.Sprintf(format, args...)
}

func (s *subject) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func setVerdict(f *winnowv1.Finding, v assemble.Verdict) {
	f.Outcome, f.Piece.Reason, f.Rank, f.Ranked = leftOut, v.Wording, int32(v.Rank), int32(v.Ranked)
	if v.InPrompt() {
		f.Outcome = included
	}
}

func byRelevance(a, b *winnowv1.Finding) int {
	return cmp.Compare(b.Piece.Relevance, a.Piece.Relevance)
}

// nearest returns the one of a subject's items that came nearest to a search's prompt.
func (s *subject) nearest(search *assemble.Search) (item int64, nearest assemble.Verdict, found bool) {
	distance := func(v assemble.Verdict) int {
		if v.Reason == "" {
			return 0
		} else if v.InPrompt() {
			return 1
		}
		return 2
	}
	for _, id := range s.items {
		if v, ok := search.Verdict(id); ok && (!found || cmp.Or(distance(v)-distance(nearest), v.Rank-nearest.Rank) < 0) {
			item, nearest, found = id, v, true
		}
	}
	return item, nearest, found
}

// judge completes a subject's finding. The first step that can tell its outcome does.
func (in *inquiry) judge(ctx context.Context, s *subject) error {
	for _, step := range []func(context.Context, *subject) error{
		in.byConversation, in.byLedger, in.byRecording, in.byReceipt, in.byFact, in.bySettings, in.byRank,
	} {
		if s.Outcome != "" {
			break
		}
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	if slices.Contains([]string{included, superseded, skipped, notStored}, s.Outcome) || !in.canReplay() || s.Outcome == storedLater && in.isTurnOf(s, cmp.Or(in.receipt.Session, in.receipt.RecordedIn)) {
		return nil
	}
	return in.advise(ctx, s)
}

// isTurnOf reports whether a subject was said in one of the sessions of the call's user.
func (in *inquiry) isTurnOf(s *subject, session string) bool {
	return s.user == in.receipt.User && session != "" && s.Piece.Session == session && (s.turn != nil || s.fact.Salience > 0)
}

// byConversation tells of the profile and of the call's own session, which are not searched.
func (in *inquiry) byConversation(_ context.Context, s *subject) error {
	r, position := in.receipt, s.Piece.Position
	if slices.ContainsFunc(r.Included, func(p *winnowv1.Piece) bool { return p.Section == "profile" && p.Label == s.Piece.Label }) {
		s.conclude(included, "it is pinned, and so is in the profile")
	}
	if s.Outcome != "" || !in.isTurnOf(s, r.Session) {
		return nil
	}
	at := slices.IndexFunc(r.Changes, func(c *winnowv1.Change) bool {
		return c.Kind != string(compact.Mended) && c.FirstPosition <= position && position <= c.LastPosition
	})
	switch {
	case position >= r.SessionLength:
		s.conclude(storedLater, "it was added to the session after this call")
	case at < 0:
		s.conclude(included, "it is a turn of the conversation")
	default:
		s.conclude(pruned, "it is a turn of the conversation, which was compacted there (%s)", r.Changes[at].Kind)
		if slices.ContainsFunc(r.Included, func(p *winnowv1.Piece) bool { return p.Section == "recalled" && p.Position == position }) {
			s.note("some of its lines were recalled")
		}
		s.note("a summary or a stub may quote it, and a turn that is pinned is never pruned")
	}
	return nil
}

func (in *inquiry) byLedger(_ context.Context, s *subject) error {
	if in.search == nil {
		return nil
	}
	item, v, found := s.nearest(in.search)
	if !found {
		return nil
	}
	s.Piece = cmp.Or(s.pieces[item], s.Piece)
	s.Piece.Relevance = v.Relevance
	setVerdict(s.Finding, v)
	if s.whole && len(s.items) > 1 {
		shown := slices.DeleteFunc(slices.Clone(s.items), func(id int64) bool { return !slices.Contains(in.search.Shown, id) })
		s.note("this came nearest of its %d passages, of which the prompt has %d; to ask about another, give some of its words", len(s.items), len(shown))
	}
	if v.Unembedded && !v.InPrompt() && in.search.Ledger.Embedded > 0 {
		s.note("it had no vector yet, so it was judged by its words alone")
	}
	return nil
}

// byRecording tells of the session in which the caller records the conversation, as the proxy does.
// Its positions are not the request's, so a turn is looked for in the prompt by its text.
func (in *inquiry) byRecording(ctx context.Context, s *subject) error {
	r := in.receipt
	if !in.isTurnOf(s, r.RecordedIn) {
		return nil
	}
	messages, err := in.messages(ctx)
	if fault.NotFound.Is(err) {
		return nil
	}
	switch has := hasPhrase(s.Piece.Text); {
	case err != nil:
		return err
	case slices.ContainsFunc(messages, has):
		s.conclude(included, "it is a turn of the conversation")
	case s.Piece.Position >= r.Length-1 && s.turn != nil && in.isLater(s.turn.Time): // the request may have instructions too
		s.conclude(storedLater, "it was added to the session after this call")
	case s.Piece.Position < r.Length && len(r.Changes) > 0:
		s.conclude(pruned, "it is a turn of the conversation, which was compacted")
	}
	return nil
}

// messages returns the text of each of the prompt's.
func (in *inquiry) messages(ctx context.Context) (texts []string, err error) {
	messages := in.sent
	if in.earlier {
		prompt, err := in.Assembler.Receipts.Prompt(ctx, memory.Owner{Tenant: in.tenant, User: in.receipt.User}, in.receipt.Id)
		if err != nil {
			return nil, err
		}
		for _, raw := range prompt.Messages {
			if m, err := chat.Parse(chat.Format(prompt.Format), []byte(raw)); err == nil {
				messages = append(messages, m)
			}
		}
	}
	for _, m := range messages {
		texts = append(texts, m.Plain())
	}
	return texts, nil
}

// byReceipt tells of an edition that has been replaced, and of a call whose search was not kept.
func (in *inquiry) byReceipt(_ context.Context, s *subject) error {
	pieces := slices.Concat(in.receipt.Included, in.receipt.Omitted)
	at := slices.IndexFunc(pieces, func(p *winnowv1.Piece) bool {
		return s.whole && p.Collection == s.Piece.Collection && p.DocumentId == s.Piece.DocumentId || p.Label != "" && p.Label == s.Piece.Label
	})
	switch shown := at < len(in.receipt.Included); {
	case at < 0:
	case in.search == nil && shown:
		s.conclude(included, "")
	case in.search == nil:
		s.conclude(leftOut, "%s", pieces[at].Reason)
	case s.whole && shown:
		s.note("the prompt has a passage of an earlier edition")
	case s.whole:
		s.note("an earlier edition was left out: %s", pieces[at].Reason)
	}
	if s.Outcome == "" && s.doc != nil && len(s.items) == 0 {
		s.conclude(skipped, "it is stored, but no text was found in it")
	} else if s.Outcome == "" && in.search == nil {
		s.conclude(unknown, "the receipt does not list it")
	}
	return nil
}

func (in *inquiry) byFact(ctx context.Context, s *subject) error {
	f, now := s.fact, in.search.Settings.Now
	if f == nil {
		return nil
	}
	holding, err := in.Assembler.Memory.Facts(ctx, memory.FactQuery{Owner: memory.Owner{Tenant: in.tenant, User: s.user}, Key: f.Key, At: now})
	switch {
	case err != nil || slices.ContainsFunc(holding, func(h memory.Fact) bool { return h.ID == f.ID }):
		return err
	case in.isLater(f.Learned):
	case f.Withdrawn:
		s.conclude(superseded, "it was withdrawn when an earlier fact was restored")
	case f.Key != "" && len(holding) > 0 && !f.Time.After(now):
		s.conclude(superseded, "the fact %s held in its place, from %s", memory.FactID(holding[0].ID), holding[0].Time.Format(time.DateOnly))
		s.note("that says %q", holding[0].Text)
	case f.Time.After(now):
		s.conclude(superseded, "it holds only from %s", f.Time.Format(time.DateTime))
	default:
		s.conclude(superseded, "it expires before the call's time")
	}
	return nil
}

func (in *inquiry) isLater(t time.Time) bool { return in.earlier && t.After(in.receipt.Time.AsTime()) }

func (in *inquiry) bySettings(ctx context.Context, s *subject) error {
	settings, ledger := in.search.Settings, in.search.Ledger
	switch {
	case s.doc != nil && !slices.Contains(settings.Collections, s.Piece.Collection):
		s.conclude(notSearched, "the call did not name its collection, %q", s.Piece.Collection)
	case s.doc == nil && s.user != settings.User && !slices.Contains(settings.SharedUsers, s.user):
		s.conclude(notSearched, "the call did not name its user, %q", s.user)
	case s.user == settings.User && s.doc == nil && settings.WithoutMemories:
		s.conclude(notSearched, "the call set without_memories")
	case s.doc != nil && in.isLater(s.doc.Updated):
		s.conclude(storedLater, "it was stored or replaced after this call")
	case s.fact != nil && in.isLater(s.fact.Learned):
		s.conclude(storedLater, "it was stored after this call")
	case ledger != nil && ledger.Failed:
		s.conclude(notSearched, "the sources could not be searched at the time")
	case in.search.Asked != nil && in.search.Asked.Text == "":
		s.conclude(notSearched, "the call had no query, and no user message with text")
	case s.doc != nil:
		_, fields, err := in.unfiltered(ctx, settings, s)
		if len(fields) > 0 {
			s.conclude(filtered, "it does not match the call's %s", strings.Join(fields, " and "))
			s.note("its root is %q, its path %q and its metadata %s", s.doc.Root, s.doc.Path, s.doc.Metadata)
		}
		return err
	}
	return nil
}

// byRank tells of what was searched, and was no candidate.
func (in *inquiry) byRank(ctx context.Context, s *subject) error {
	ledger := in.search.Ledger
	if ledger == nil {
		s.conclude(unknown, "this call went on with an earlier one's question, whose search is no longer kept")
		return nil
	}
	s.conclude(rankedLow, "it was not among the candidates")
	if in.search.Settings.Mode != retrieve.KeywordOnly && ledger.Embedded < ledger.Items {
		// Without a model this fails, and nothing is waiting for a vector.
		if vectors, err := in.Vectors.Vectors(ctx, s.items); err == nil && len(vectors) < len(s.items) {
			s.conclude(notEmbedded, "it had no vector yet, and its words alone did not make it a candidate")
		} else if err == nil && in.earlier {
			s.note("only %d of %d items had vectors at the time, and it may have had none", ledger.Embedded, ledger.Items)
		}
	}
	if !in.canReplay() {
		return nil
	}
	if in.reply.Changed {
		again, err := in.try(ctx, in.base)
		if err != nil {
			return err
		} else if _, _, found := s.nearest(again[0]); found && s.turn != nil {
			s.conclude(storedLater, "it is a candidate now, so it was most likely stored or embedded after this call")
			return nil
		}
	}
	widest, err := in.widest(ctx, in.base)
	if err != nil {
		return err
	}
	item, v, found := s.nearest(widest[0])
	reason := s.Piece.Reason
	if s.Outcome == rankedLow && !found {
		reason = "it has too little in common with the question to be found, even by the deepest search"
	} else if s.Outcome == rankedLow {
		reason = "it ranked too low to be a candidate"
	}
	s.Piece = cmp.Or(s.pieces[item], s.Piece)
	s.Piece.Reason, s.Piece.Relevance, s.Rank, s.Ranked = reason, v.Relevance, int32(v.Rank), int32(v.Ranked)
	return nil
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, " or ")
}

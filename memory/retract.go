package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/winnow/winnow/retrieve"
)

// Retracted says what a deletion took, and what became of the subjects that it touched.
type Retracted struct {
	Counts
	// Remaining holds the turns and facts that may still say the same as a selected fact.
	Remaining []Ranked
	// Restored holds the facts that hold again, since what corrected them has gone. For
	// those without a key, that is a guess.
	Restored []Fact
	Notes    []string
}

const (
	// maxTraced is how many deleted facts are searched for, and tracedHits how much is read of each search.
	maxTraced, tracedHits = 20, 200
	// maxMentions is how many turns are named as left for no more than a word of a fact.
	maxMentions = 10
	// A text of under minPhrase words, such as "Vegetarian", is in many turns that do not state it.
	minPhrase = 3
	// nearlySame is the likeness from which one statement may be another in other words.
	nearlySame = 0.95
)

// Retract is [Memory.Forget] that also says what it left and what it brought back. With
// turns set, it takes the turns that state the selected facts too: those that they were
// drawn from, and those that hold their text word for word, if it is a phrase.
func (m *Memory) Retract(ctx context.Context, owner Owner, s Selection, turns bool) (done Retracted, err error) {
	if turns && len(s.Facts)+len(s.Stretches) == 0 {
		return done, errorf(ErrInvalid, "with_turns: it needs the id of a fact")
	}
	scope, err := m.store.UserScope(ctx, owner)
	if err != nil {
		return done, err
	}
	var before []Fact
	if !s.All {
		if before, err = m.store.Statements(ctx, scope, FactFilter{}); err != nil {
			return done, err
		}
	}
	s, partial := s.widen(before)
	ids := setOf(s.Facts)
	for _, id := range repeatedFacts(before, ids) {
		done.Notes = append(done.Notes, fmt.Sprintf("%s held more than once, and its whole history went", FactID(id)))
	}
	selected := slices.DeleteFunc(slices.Clone(before), func(f Fact) bool { return !ids[f.ID] })
	if turns {
		stating, err := m.stating(ctx, owner, selected)
		if err != nil {
			return done, err
		}
		// A turn with the words of a stretch may be of another, so only those that it was drawn from go.
		for _, f := range partial {
			if f.Turn != 0 {
				stating = append(stating, f.Turn)
			}
		}
		if s.Turns = slices.Concat(s.Turns, stating); len(stating) == 0 && len(selected) > 0 {
			done.Notes = append(done.Notes, "no turn states the fact word for word, so none was taken for it")
		}
	}
	if done.Counts, err = m.Forget(ctx, owner, s); err != nil || len(before) == 0 {
		return done, err
	}

	after, err := m.store.Statements(ctx, scope, FactFilter{})
	if err != nil {
		return done, err
	}
	now := time.Now()
	held, holds := validAt(before, now), validAt(after, now)
	done.Restored = without(holds, held)
	// The selected facts go first, since only they are traced to what is left of them.
	gone := slices.Concat(selected, without(without(held, holds), selected))
	gone = slices.CompactFunc(gone, func(a, b Fact) bool { return a.ID == b.ID })
	if len(selected) > 0 && len(gone) > maxTraced {
		done.Notes = append(done.Notes, fmt.Sprintf("only the first %d facts were searched for in what is left", maxTraced))
	}
	for _, f := range gone[:min(len(gone), maxTraced)] {
		if err := m.trace(ctx, owner, f, ids[f.ID], &done); err != nil {
			// The deletion is done, and must not seem to have failed.
			done.Notes = append(done.Notes, "what is left could not be searched for: "+err.Error())
			break
		}
	}
	return done, nil
}

// without returns those of the facts whose ids are not among the others'.
func without(facts, others []Fact) []Fact {
	ids := setOf(each(others, func(f Fact) int64 { return f.ID }))
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return ids[f.ID] })
}

// stating returns the turns that state some facts.
func (m *Memory) stating(ctx context.Context, owner Owner, statements []Fact) (turns []int64, err error) {
	searched := map[int64]bool{}
	for _, f := range statements {
		if f.Turn != 0 {
			turns = append(turns, f.Turn)
		}
		if searched[f.ID] || !isPhrase(f.Text) {
			continue
		}
		searched[f.ID] = true
		found, err := m.RecallTurns(ctx, Query{Owner: owner, Text: f.Text, Limit: tracedHits, Mode: retrieve.KeywordOnly, Without: []string{"all"}})
		if err != nil {
			return nil, err
		}
		for _, t := range found.Turns {
			if holdsWords(t.Text, f.Text) {
				turns = append(turns, t.Turn)
			}
		}
	}
	return turns, nil
}

// isPhrase counts two characters as a word in a script without spaces.
func isPhrase(text string) bool {
	return len(wordsOf(text)) >= minPhrase || isUnspaced(text) && utf8.RuneCountInString(text) >= 2*minPhrase
}

// holdsWords reports whether text has all of a phrase's words in a row.
func holdsWords(text, phrase string) bool {
	spaced := func(s string) string { return " " + strings.Join(wordsOf(s), " ") + " " }
	if len(wordsOf(phrase)) == 1 && isUnspaced(phrase) {
		return strings.Contains(spaced(text), strings.TrimSpace(spaced(phrase)))
	}
	return len(wordsOf(phrase)) > 0 && strings.Contains(spaced(text), spaced(phrase))
}

// trace searches for a deleted fact, and adds what it finds to done.
func (m *Memory) trace(ctx context.Context, owner Owner, gone Fact, selected bool, done *Retracted) error {
	q := Query{Owner: owner, Text: gone.Text, Limit: tracedHits, Without: []string{"time"}}
	_, err := m.recall(ctx, q, (*recall).readIntent, (*recall).findFacts, (*recall).findSentences, (*recall).findTurns, func(r *recall, ctx context.Context) error {
		all, err := r.statements(ctx)
		if err != nil {
			return err
		}
		was := &statement{text: gone.Text, keyed: gone.Key != "", time: gone.Time, turn: gone.Turn, learned: gone.Learned}
		if r.subjects != nil {
			// If the model fails now, words must do.
			if vectors, err := r.model.Embed(ctx, []string{gone.Text}, false); err == nil {
				was.profile = profileOf(r.subjects, vectors[0])
			}
		}
		done.addTraces(r.found, all, was, selected)
		return nil
	})
	return err
}

// addTraces takes what a search for a deleted statement found.
func (done *Retracted) addTraces(found Found, all []*statement, was *statement, selected bool) {
	var latest *statement // of those on its subject
	same := map[int64]bool{}
	for _, s := range all {
		like := likeness(was, s)
		hasWords := len(was.words()) > 0 && len(shared(was.words(), s.words())) == len(was.words())
		earlier := was.after(s)
		same[s.hit.ID] = hasWords || like >= nearlySame && (!earlier || !s.lasting) || s.turn != 0 && s.turn == was.turn && !s.lasting
		if s.lasting && like >= sameSubject && !same[s.hit.ID] && (!s.keyed || !was.keyed) && !s.addsUp(was) && (latest == nil || s.after(latest)) {
			latest = s
		}
	}
	facts := slices.Concat(found.Facts, each(found.Sentences, func(s SentenceHit) FactHit { return s.FactHit }))
	for i, f := range facts {
		switch {
		case selected && same[f.Hit.ID]:
			done.leave(Ranked{Fact: &facts[i]})
		case latest != nil && f.Hit.ID == latest.hit.ID && was.after(latest):
			done.Restored = append(without(done.Restored, []Fact{f.Fact}), f.Fact)
		}
	}
	if !selected {
		return
	}
	mentions := mentioning(found.Turns, was.words())
	for i, t := range found.Turns {
		if same[t.Hit.ID] || holdsWords(t.Text, was.text) || slices.Contains(mentions, i) {
			done.leave(Ranked{Turn: &found.Turns[i]})
		}
	}
}

// mentioning returns the indexes of the best turns that hold whichever of some terms the
// fewest do. A fact is seldom in the words of its turn, but that term is what it is about.
func mentioning(turns []TurnHit, terms []string) (fewest []int) {
	holders := map[string][]int{}
	for i, t := range turns {
		for _, term := range shared(terms, retrieve.ContentTerms(t.Text)) {
			holders[term] = append(holders[term], i)
		}
	}
	for _, term := range terms {
		if n := len(holders[term]); n > 0 && (fewest == nil || n < len(fewest)) {
			fewest = holders[term]
		}
	}
	return fewest[:min(len(fewest), maxMentions)]
}

func (done *Retracted) leave(r Ranked) {
	if !slices.ContainsFunc(done.Remaining, func(other Ranked) bool {
		return r.Fact != nil && other.Fact != nil && r.Fact.ID == other.Fact.ID || r.Turn != nil && other.Turn != nil && r.Turn.Turn == other.Turn.Turn
	}) {
		done.Remaining = append(done.Remaining, r)
	}
}

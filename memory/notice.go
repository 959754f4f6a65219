package memory

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Verbatim is the source of a fact that is a sentence of the user's own.
const Verbatim = "verbatim"

// NoticeStore is implemented by a [Store] that keeps the sentences in which users say
// something lasting.
type NoticeStore interface {
	// Unnoticed is [LearnStore.Unread] for one scope, with a cursor of its own.
	Unnoticed(ctx context.Context, scope retrieve.Scope, limit int) (Reading, error)
	// Notice stores sentences as facts and moves that cursor, or returns [ErrConflict] as
	// [LearnStore.Learn] does. It skips one that was forgotten, or that is known as another
	// kind of fact. It returns the item of each, which is 0 unless it is new.
	Notice(ctx context.Context, r Reading, sentences []Fact) (items []int64, err error)
}

const (
	// noticeTurns is how many turns share a commit: about a second's work.
	noticeTurns = 24
	// minLasting is low, since a sentence that is kept in error only competes for room, and
	// with a low salience.
	minLasting = 0.4
	// doubt is for a question, whose vector is much like that of its answer, and for a word or two.
	doubt = 0.25
)

// Notice reads some of a scope's new turns for the sentences in which the user says
// something lasting, and keeps those as facts. It reports whether there may be more.
func (m *Memory) Notice(ctx context.Context, tenant string, scope retrieve.Scope) (more bool, err error) {
	store, ok := m.store.(NoticeStore)
	if !ok || m.model == nil {
		return false, nil
	}
	r, err := store.Unnoticed(ctx, scope, noticeTurns)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	sentences, vectors, err := m.lastingSentences(ctx, r)
	if err != nil {
		return false, err
	}
	items, err := store.Notice(ctx, r, sentences)
	if errors.Is(err, ErrConflict) {
		return true, nil
	} else if err != nil || len(items) == 0 {
		return true, err
	}
	made := map[int64][]float32{}
	for i, item := range items {
		if item != 0 {
			made[item] = vectors[i]
		}
	}
	defer m.index.Wrote(tenant, scope)
	return true, m.model.Keep(ctx, made)
}

func (m *Memory) lastingSentences(ctx context.Context, r Reading) (kept []Fact, vectors [][]float32, err error) {
	var all []Fact
	var texts []string
	now := time.Now()
	for _, t := range r.Turns {
		if t.Position < r.From || !t.Message.FromUser() {
			continue
		}
		said := t.Message.Text()
		for _, text := range sentencesOf(said) {
			if strings.Contains(said, text) { // unless something was cut out of its middle
				learned := now.Add(time.Duration(len(all)) * time.Microsecond) // keeps the order of those that share a time
				all = append(all, Fact{Text: text, Quote: text, Time: t.Time, Learned: learned, Source: Verbatim, Turn: t.ID})
				texts = append(texts, slices.Compact([]string{text, premiseOf(text)})...)
			}
		}
	}
	if len(all) == 0 {
		return nil, nil, nil
	}
	c, err := m.sentences.classifier(ctx, m.model)
	if err != nil {
		return nil, nil, err
	}
	if _, err := m.requests.classifier(ctx, m.model); err != nil { // so that no recall has to wait for it
		return nil, nil, err
	}
	made, err := m.embedEach(ctx, texts)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range all {
		var best profile
		for _, text := range []string{f.Text, premiseOf(f.Text)} {
			if made[text] == nil {
				continue
			}
			p := profileOf(c, made[text])
			if p.lasting -= doubt * indicator(isQuestion(text) || len(text) < minSentence/2); p.lasting > best.lasting {
				best = p
			}
		}
		if f.Salience = best.salience(); best.lasting >= minLasting && made[f.Text] != nil {
			kept, vectors = append(kept, f), append(vectors, made[f.Text])
		}
	}
	return kept, vectors, nil
}

// embedEach returns the vectors of some texts. It leaves out those that the model refuses
// while it takes others, so that one bad text cannot hold up the rest.
func (m *Memory) embedEach(ctx context.Context, texts []string) (map[string][]float32, error) {
	made := map[string][]float32{}
	vectors, err := m.model.Embed(ctx, texts, false)
	for i, vector := range vectors {
		made[texts[i]] = vector
	}
	if err == nil {
		return made, nil
	}
	for _, text := range texts {
		if vectors, err := m.model.Embed(ctx, []string{text}, false); err == nil {
			made[text] = vectors[0]
		} else if _, err := m.model.Embed(ctx, []string{"hello"}, false); err != nil {
			return nil, err
		}
	}
	return made, nil
}

// A profile is what the vector of a text tells of it.
type profile struct {
	// lasting is how surely it says something about its writer. Of that, vital is what any
	// advice must heed, and event what happened at some time.
	lasting, vital, event float64
	// medical says that its first subject is health.
	medical bool
	// These have unit length. The first has a number for each subject, such as home or work.
	// The second is the vector less what all sentences have in common.
	subjects, direction []float32
}

func profileOf(c *classifier, vector []float32) profile {
	scores := c.scores(vector)
	p := profile{
		lasting: 1 - c.sum(scores, "passing"), event: c.sum(scores, "events"),
		vital:     clamp(c.sum(scores, "health", "diet", "identity", "wishes") + 0.75*c.sum(scores, "tastes")),
		direction: normalize(c.centre(vector)),
	}
	for i, score := range scores {
		if c.Classes[i] != "passing" {
			p.subjects = append(p.subjects, max(score, 0))
		}
	}
	p.medical = c.sum(scores, "health") >= float64(slices.Max(p.subjects))
	normalize(p.subjects)
	return p
}

func (p profile) salience() float64 { return clamp(p.lasting) * (1 + p.vital) / 2 }

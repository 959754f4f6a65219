package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Recall finds the facts, the sentences and the turns that best answer q. An owner of
// whom nothing is stored has none.
func (m *Memory) Recall(ctx context.Context, q Query) (Found, error) {
	return m.recall(ctx, q, (*recall).readIntent, (*recall).readLast, (*recall).findFacts, (*recall).findSentences, (*recall).findTurns, (*recall).link)
}

// RecallTurns is [Memory.Recall] for the turns alone.
func (m *Memory) RecallTurns(ctx context.Context, q Query) (Found, error) {
	return m.recall(ctx, q, (*recall).readIntent, (*recall).readLast, (*recall).findTurns)
}

// RecallFacts is [Memory.Recall] for the facts alone. If there are none, it searches
// and counts nothing.
func (m *Memory) RecallFacts(ctx context.Context, q Query) (Found, error) {
	return m.recall(ctx, q, (*recall).findFacts)
}

// A recall is the working state of one query.
type recall struct {
	*Memory
	q        Query
	found    Found
	weights  retrieve.Weights
	scope    retrieve.Scope
	sources  catalog
	searcher *retrieve.Searcher
	at       time.Time // when facts must hold
	except   int64     // the id of q.Except, or 0

	named period // the time that the question names, if dated
	dated bool
	// last holds the parts of the last session if a recap may be wanted, and whole those of
	// the whole history if that is short.
	last, whole []Excerpt
	wholeFacts  []Fact
	// subjects is nil unless the model is in use. profiles are by item.
	subjects *classifier
	profiles map[int64]profile
	// direction is the question's, as in a [profile].
	direction []float32
	linked    bool
}

func (m *Memory) recall(ctx context.Context, q Query, steps ...func(*recall, context.Context) error) (_ Found, err error) {
	r := &recall{Memory: m, q: q, at: cmp.Or(q.AsOf, q.Now, time.Now()), profiles: map[int64]profile{}}
	r.found.Zone = cmp.Or(q.Zone, time.UTC)
	if r.weights, err = q.weights(); err != nil {
		return Found{}, err
	}
	if r.scope, err = m.store.UserScope(ctx, q.Owner); err != nil || r.scope == 0 {
		return r.found, err
	}
	if r.sources, err = m.catalog(ctx, r.scope); err != nil {
		return Found{}, err
	}
	if r.except, err = r.sessionID(ctx, q.Except); err != nil {
		return Found{}, err
	}
	if r.searcher, err = m.index.Searcher(ctx, q.Tenant); err != nil {
		return Found{}, err
	}
	for _, step := range steps {
		if err := step(r, ctx); err != nil {
			return Found{}, err
		}
	}
	if !r.linked {
		r.cut(func(int64) int64 { return 0 })
	}
	return r.found, nil
}

// sessionID returns 0 if the owner has no session of that name.
func (r *recall) sessionID(ctx context.Context, name string) (int64, error) {
	if name == "" {
		return 0, nil
	}
	s, err := r.store.Session(ctx, r.q.Owner, name)
	if errors.Is(err, ErrNotFound) {
		return 0, nil
	}
	return s.ID, err
}

// readIntent is the first use of the model. If that fails, words must do for all that
// follows, so that a model that is down is waited for once.
func (r *recall) readIntent(ctx context.Context) error {
	if r.model == nil || r.searcher.Embedder == nil || r.q.Mode == retrieve.KeywordOnly {
		return nil
	}
	vector, err := r.searcher.Embedder.Query(ctx, requestIn(r.q.Text))
	if err == nil {
		r.found.Intent, err = r.intentOf(ctx, vector)
	}
	if err == nil {
		r.subjects, err = r.sentences.classifier(ctx, r.model)
	}
	if err == nil {
		r.direction = normalize(r.subjects.centre(vector))
	} else {
		r.note(retrieve.WithoutVectors + err.Error())
		r.q.Mode = retrieve.KeywordOnly
	}
	if len(r.q.Before) > 0 {
		r.found.Intent.Greeting = 0 // only a conversation's first message can open it
	}
	if i := &r.found.Intent; r.q.Shared {
		i.Knowledge += i.Recap + i.Greeting // which also wants nothing of this memory
		i.Self, i.Recap, i.Greeting = 0, 0, 0
	}
	return ctx.Err()
}

// search completes q with what all of a recall's searches share.
func (r *recall) search(ctx context.Context, q retrieve.Query) ([]retrieve.Hit, error) {
	q.Scopes, q.Text, q.Before, q.Limit, q.Mode = []retrieve.Scope{r.scope}, r.q.Text, r.q.Before, r.q.Limit, r.q.Mode
	result, err := r.searcher.Search(ctx, q)
	r.found.Items, r.found.Embedded = max(r.found.Items, result.Items), max(r.found.Embedded, result.Embedded)
	r.note(result.Notes...)
	r.found.Respelt = result.Respelt
	return result.Hits, err
}

func (r *recall) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.found.Notes, note) {
			r.found.Notes = append(r.found.Notes, note)
		}
	}
}

// readProfiles adds those of the items that have a vector to r.profiles.
func (r *recall) readProfiles(ctx context.Context, items []int64) error {
	items = slices.DeleteFunc(items, func(item int64) bool { return r.profiles[item].direction != nil })
	if r.subjects == nil || len(items) == 0 {
		return nil
	}
	vectors, err := r.model.Vectors(ctx, items)
	for item, vector := range vectors {
		r.profiles[item] = profileOf(r.subjects, vector)
	}
	return err
}

// meaning returns how near a hit is to the question, on the scale that all models share.
func (r *recall) meaning(hit retrieve.Hit) float64 {
	if !hit.HasVector {
		return hit.Relevance
	}
	return r.searcher.Embedder.Relevance(hit.Cosine)
}

func each[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

package memory

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/retrieve"
)

// Stretch names one interval of a fact's history, by the time at which it begins.
// Callers write it as "f12@2018-01-01T00:00:00Z".
type Stretch struct {
	Fact int64
	From time.Time
}

func parseStretch(id string) (s Stretch, ok bool) {
	fact, from, _ := strings.Cut(id, "@")
	var err error
	s.Fact, ok = parseID(fact, factPrefix)
	s.From, err = time.Parse(time.RFC3339Nano, from)
	return s, ok && err == nil
}

// Of returns the statements that make the stretch, given at least those of its subject:
// the one that begins it, and those that repeat it before another fact takes over.
func (s Stretch) Of(statements []Fact) (own []Fact) {
	for _, group := range timelines(statements) {
		// The statements that begin the present interval, and the present run of withdrawn ones.
		var held, withdrawn Fact
		for i, f := range group {
			first := &held
			if f.Withdrawn {
				first = &withdrawn
			}
			if first.ID != f.ID || f.Withdrawn && !group[i-1].Withdrawn {
				*first = f
			}
			if f.ID == s.Fact && first.Time.UnixMicro() == s.From.UnixMicro() {
				own = append(own, f)
			}
		}
	}
	return own
}

// CorrectionStore is a [Store] that can correct facts.
type CorrectionStore interface {
	// CorrectFact forgets a stretch, or the whole fact if its From is zero, and states text at the
	// same times in its place. It returns the id of the fact with that text, or [ErrNotFound].
	CorrectFact(ctx context.Context, scope retrieve.Scope, wrong Stretch, text string) (int64, error)
}

// CorrectFact puts text in the place of a fact that was wrong, or of one stretch of it. The
// key, times, pin, expiry and metadata pass to the new fact, and the old is forgotten.
// It returns the new fact's id, and the history of its key.
func (m *Memory) CorrectFact(ctx context.Context, owner Owner, id, text string) (int64, []Fact, error) {
	store, ok := m.store.(CorrectionStore)
	if !ok {
		return 0, nil, errors.ErrUnsupported
	}
	wrong, ok := parseStretch(id)
	if !ok {
		if wrong.Fact, ok = parseID(id, factPrefix); !ok {
			return 0, nil, errorf(ErrInvalid, `id: %.60q is not a fact's id, such as "f12" or "f12@2018-01-01T00:00:00Z"`, id)
		}
	}
	right, err := m.cleanFact(Fact{Text: text})
	if err != nil {
		return 0, nil, err
	}
	scope, err := m.store.UserScope(ctx, owner)
	if err == nil {
		right.ID, err = store.CorrectFact(ctx, scope, wrong, right.Text)
	}
	if errors.Is(err, ErrNotFound) {
		return 0, nil, errorf(ErrNotFound, "id: user %q has no fact %s", owner.User, id)
	} else if err != nil {
		return 0, nil, err
	}
	m.index.Wrote(owner.Tenant, scope)
	m.catalogs.Remove(scope)
	statements, err := m.store.Statements(ctx, scope, FactFilter{Beside: right.ID})
	return right.ID, history(statements), err
}

// widen returns s with each stretch that is all of its fact selected as that fact, and the
// statements of the other stretches.
func (s Selection) widen(statements []Fact) (_ Selection, partial []Fact) {
	if len(s.Stretches) == 0 {
		return s, nil
	}
	byFact := map[int64][]Fact{}
	for _, group := range timelines(statements) {
		for _, f := range group {
			byFact[f.ID] = group
		}
	}
	for _, stretch := range s.Stretches {
		group := byFact[stretch.Fact]
		own := stretch.Of(group)
		if len(own) > 0 && len(own) == len(slices.DeleteFunc(slices.Clone(group), func(f Fact) bool { return f.ID != stretch.Fact })) {
			s.Facts = append(slices.Clip(s.Facts), stretch.Fact)
		} else {
			partial = append(partial, own...)
		}
	}
	return s, partial
}

// repeatedFacts returns, in order, those of the ids whose facts have more than one stretch.
func repeatedFacts(statements []Fact, ids map[int64]bool) (repeated []int64) {
	stretches := map[int64]int{}
	for _, f := range history(statements) {
		if stretches[f.ID]++; stretches[f.ID] == 2 && ids[f.ID] {
			repeated = append(repeated, f.ID)
		}
	}
	return repeated
}

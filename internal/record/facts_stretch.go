package record

import (
	"context"
	"slices"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// forgetStretches deletes stretches of facts, and returns how many facts lost some and remain.
func (w factWriter) forgetStretches(stretches []memory.Stretch) (shortened int, err error) {
	// All are read first, since two stretches of a fact join once the one between has gone.
	byFact := map[int64][]memory.Fact{}
	for _, s := range stretches {
		beside, err := statements(w.querier, w.scope, memory.FactFilter{Beside: s.Fact})
		if err != nil {
			return 0, err
		}
		if own := s.Of(beside); len(own) > 0 {
			byFact[s.Fact] = append(byFact[s.Fact], own...)
		}
	}
	return w.forgetStatements(byFact)
}

func (w factWriter) forgetStatements(byFact map[int64][]memory.Fact) (shortened int, err error) {
	for id, stated := range byFact {
		for _, f := range stated {
			if f.Quote != "" {
				if _, err := w.exec(`INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO NOTHING`, w.scope, w.gist(f.Quote)); err != nil {
					return 0, err
				}
			}
			// A trigger deletes the fact with its last statement.
			if _, err := w.exec(`DELETE FROM statements WHERE fact = ? AND time = ? AND coalesce(turn, 0) = ?`, id, f.Time.UnixMicro(), f.Turn); err != nil {
				return 0, err
			}
		}
		var remains int
		if err := w.row(`SELECT count(*) FROM facts WHERE source = ?`, id)(&remains); err != nil {
			return 0, err
		}
		if remains == 0 {
			_, err = w.exec(`INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO NOTHING`, w.scope, w.gist(stated[0].Text))
		} else {
			err = forgetQuotations(w.querier, id)
		}
		if err != nil {
			return 0, err
		}
		shortened += remains
	}
	return shortened, nil
}

// forgetQuotations deletes what quotes a fact, and so may give the dates of a stretch that has gone.
func forgetQuotations(q querier, fact int64) error {
	return execAll(q, []any{fact},
		`DELETE FROM inserts WHERE id IN (SELECT holder FROM insert_sources WHERE source = ?)`,
		`DELETE FROM receipts WHERE id IN (SELECT receipt FROM receipt_sources WHERE source = ?)`)
}

// CorrectFact implements [memory.CorrectionStore].
func (db *DB) CorrectFact(ctx context.Context, scope retrieve.Scope, wrong memory.Stretch, text string) (id int64, err error) {
	err = db.write(ctx, ofScope(scope), func(q querier) error {
		w, err := db.facts(q, scope)
		if err != nil {
			return err
		}
		stated, err := statements(q, scope, memory.FactFilter{Beside: wrong.Fact})
		if err != nil {
			return err
		}
		if wrong.From.IsZero() {
			stated = slices.DeleteFunc(stated, func(f memory.Fact) bool { return f.ID != wrong.Fact })
		} else {
			stated = wrong.Of(stated)
		}
		if len(stated) == 0 {
			return memory.ErrNotFound
		}
		if _, err := w.forgetStatements(map[int64][]memory.Fact{wrong.Fact: stated}); err != nil {
			return err
		}

		right := stated[0]
		right.Text, right.Salience = text, 0
		known, err := w.match(right)
		if err != nil {
			return err
		}
		if id, err = w.ensure(right, known); err != nil {
			return err
		}
		for _, f := range stated {
			// No turn says the new text. The old `learned` keeps its order among statements of one time.
			if _, err := w.addStatement(memory.Fact{ID: id, Time: f.Time, Learned: f.Learned, Withdrawn: f.Withdrawn, Source: "corrected"}); err != nil {
				return err
			}
		}
		return w.checkLimits()
	})
	return id, err
}

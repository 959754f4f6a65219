package record

import (
	"context"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

var _ memory.RecallStore = (*DB)(nil)

// Sources implements [memory.RecallStore].
func (db *DB) Sources(ctx context.Context, scope retrieve.Scope, after int64) ([]memory.Source, error) {
	return all(db.read(ctx), func(scan scanner, s *memory.Source) error { return scan(&s.ID, &s.Fact, &s.Sentence) },
		`SELECT s.id, f.source IS NOT NULL, coalesce(f.salience, 0) > 0 FROM sources s LEFT JOIN facts f ON f.source = s.id
		WHERE s.scope = ? AND s.id > ?`, scope, after)
}

// SessionsWithin implements [memory.RecallStore].
func (db *DB) SessionsWithin(ctx context.Context, scope retrieve.Scope, from, to time.Time) ([]int64, error) {
	return all(db.read(ctx), column[int64], `SELECT source FROM sessions WHERE scope = ? AND latest >= ? AND earliest <= ?`,
		scope, from.UnixMicro(), to.UnixMicro())
}

// LastExcerpts implements [memory.RecallStore].
func (db *DB) LastExcerpts(ctx context.Context, scope retrieve.Scope, by time.Time, except []int64, limit int) ([]memory.Excerpt, error) {
	return all(db.read(ctx), scanExcerpt, `SELECT `+excerptColumns+`
		FROM sessions s INDEXED BY sessions_by_time CROSS JOIN items i ON i.source = s.source
		CROSS JOIN turn_parts p ON p.item = i.id CROSS JOIN turns t ON t.id = p.turn
		WHERE s.scope = ? AND s.earliest <= ? AND s.source NOT IN (SELECT value FROM list(?))
		ORDER BY s.latest DESC, s.source DESC, i.position DESC LIMIT +?`, scope, by.UnixMicro(), list(except), limit)
}

// TurnExcerpts implements [memory.RecallStore].
func (db *DB) TurnExcerpts(ctx context.Context, turns []int64) ([]memory.Excerpt, error) {
	return all(db.read(ctx), scanExcerpt, `SELECT `+excerptColumns+`
		FROM list(?) j CROSS JOIN turns t ON t.id = j.value CROSS JOIN turn_parts p ON p.turn = t.id
		CROSS JOIN items i ON i.id = p.item CROSS JOIN sessions s ON s.source = t.source`, list(turns))
}

// StatementsAround implements [memory.RecallStore].
func (db *DB) StatementsAround(ctx context.Context, scope retrieve.Scope, facts, turns []int64) ([]memory.Fact, error) {
	return all(db.read(ctx), scanStatement, statementsWhere+`f.source IN (
		SELECT a.source FROM list(?2) j CROSS JOIN facts a ON a.source = j.value WHERE a.scope = ?1
		UNION ALL
		SELECT b.source FROM facts b INDEXED BY facts_by_subject WHERE b.scope = ?1 AND b.subject IN (
			SELECT a.subject FROM list(?2) j CROSS JOIN facts a ON a.source = j.value WHERE a.subject > ''
			UNION ALL
			SELECT a.subject FROM list(?4) j CROSS JOIN statements d ON d.turn = j.value CROSS JOIN facts a ON a.source = d.fact
			WHERE a.subject > ''))`, scope, list(facts), time.Now().UnixMicro(), list(turns))
}

// Salient implements [memory.RecallStore].
func (db *DB) Salient(ctx context.Context, scope retrieve.Scope, limit int) ([]retrieve.Ref, error) {
	return all(db.read(ctx), func(scan scanner, ref *retrieve.Ref) error { return scan(&ref.ID, &ref.Parent) },
		`SELECT i.id, f.source FROM facts f INDEXED BY facts_by_salience CROSS JOIN items i ON i.source = f.source
		WHERE f.scope = ? AND f.salience > 0 ORDER BY f.salience DESC, f.source DESC LIMIT +?`, scope, limit)
}

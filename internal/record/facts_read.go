package record

import (
	"context"
	"database/sql"
	"time"

	"github.com/winnow/winnow/memory"
	"github.com/winnow/winnow/retrieve"
)

// Statements implements [memory.FactStore].
func (db *DB) Statements(ctx context.Context, scope retrieve.Scope, filter memory.FactFilter) ([]memory.Fact, error) {
	return statements(db.read(ctx), scope, filter)
}

// statementsWhere lacks its last condition. It leaves out the facts that have expired by ?3.
const statementsWhere = `SELECT f.source, i.id, i.text, f.key, f.pinned, f.expires, f.metadata, f.salience,
		s.time, s.zone, s.learned, s.origin, s.quote, s.withdrawn, coalesce(t.id, 0), coalesce(c.name, ''), coalesce(t.position, 0)
	FROM facts f CROSS JOIN items i ON i.source = f.source CROSS JOIN statements s ON s.fact = f.source
	LEFT JOIN turns t ON t.id = s.turn LEFT JOIN sessions c ON c.source = t.source
	WHERE (f.expires IS NULL OR f.expires > ?3) AND `

// thousandths is the unit in which salience is stored.
const thousandths = 1000

func statements(q querier, scope retrieve.Scope, filter memory.FactFilter) ([]memory.Fact, error) {
	where, arg := `f.scope = ?1`, any(nil)
	switch {
	case filter.Beside != 0:
		where, arg = `f.source IN (`+sameSubject+`)`, filter.Beside
	case filter.Subject != "":
		where, arg = `f.scope = ?1 AND f.subject = ?2`, filter.Subject
	case filter.Pinned:
		where = `f.scope = ?1 AND f.pinned`
	}
	return all(q, scanStatement, statementsWhere+where, scope, arg, time.Now().UnixMicro())
}

func scanStatement(scan scanner, f *memory.Fact) error {
	var expires sql.NullInt64
	var since, learned int64
	var salience, zone int
	err := scan(&f.ID, &f.Item, &f.Text, &f.Key, &f.Pinned, &expires, &f.Metadata, &salience,
		&since, &zone, &learned, &f.Source, &f.Quote, &f.Withdrawn, &f.Turn, &f.Session, &f.Position)
	f.Time, f.Learned, f.Salience = zoned(since, zone), time.UnixMicro(learned).UTC(), float64(salience)/thousandths
	if expires.Valid {
		f.Expires = time.UnixMicro(expires.Int64).UTC()
	}
	return err
}

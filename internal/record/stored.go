package record

import "context"

// StoredBytes implements [access.QuotaStore]. It counts what callers sent and what is kept
// of their calls, once: not vectors and indexes, nor the items by which turns are found.
func (db *DB) StoredBytes(ctx context.Context, tenant string) (bytes int64, err error) {
	err = db.read(ctx).row(`
		WITH own AS (SELECT id FROM scopes WHERE tenant = ?)
		SELECT CAST(coalesce(sum(size), 0) AS bigint) FROM (
			SELECT octet_length(path) + octet_length(title) + octet_length(metadata) + octet_length(tail) AS size FROM documents WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(i.lead) + octet_length(i.text) FROM documents d CROSS JOIN items i ON i.source = d.source WHERE d.scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(path) + octet_length(reason) FROM skips WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(t.message) FROM sessions s CROSS JOIN turns t ON t.source = s.source WHERE s.scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(f.key) + octet_length(f.metadata) + octet_length(i.text) FROM facts f CROSS JOIN items i ON i.source = f.source WHERE f.scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(s.origin) + octet_length(s.quote) FROM facts f CROSS JOIN statements s ON s.fact = f.source WHERE f.scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(state) FROM tasks WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(state) + octet_length(data) FROM task_checkpoints WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(state) FROM folds WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(body) FROM texts WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(part) FROM handles WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(text) FROM summaries WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(body) FROM inserts WHERE scope IN (SELECT id FROM own)
			UNION ALL SELECT octet_length(body) FROM journal WHERE tenant = ?1
			UNION ALL SELECT octet_length(body) + coalesce(octet_length(search), 0) + coalesce(octet_length(asked), 0) FROM receipts WHERE tenant = ?1
			UNION ALL SELECT octet_length(n.body) FROM receipts r CROSS JOIN near_misses n ON n.receipt = r.id WHERE r.tenant = ?1
			UNION ALL SELECT octet_length(body) FROM calls WHERE tenant = ?1
		) sizes`, tenant)(&bytes)
	return bytes, err
}

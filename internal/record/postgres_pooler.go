package record

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A pooler such as PgBouncer may give each transaction another of its connections, so nothing
// can be left on one. No lock here outlasts a transaction anyway. What would be left are
// prepared statements, and the settings in the URL.

// carried are the settings that PgBouncer takes from a client, and carries from one connection to the next.
var carried = []string{"application_name", "client_encoding", "datestyle", "standard_conforming_strings", "timezone"}

// option matches a setting within the URL's "options", which are as on a server's command line.
var (
	option  = regexp.MustCompile(`(?:^|\s)(?:-c\s*|--)([\w.-]+)=((?:\\.|[^\s\\])*)`)
	escaped = regexp.MustCompile(`\\(.)`)
)

// adaptToPooler changes config, if it leads to a pooler. It then returns the settings that
// each transaction must make for itself.
func adaptToPooler(ctx context.Context, config *pgx.ConnConfig) (map[string]string, error) {
	bare := config.Copy()
	settings := takeSettings(bare.RuntimeParams)
	pooled, err := isPooled(ctx, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "08P01" && len(settings) > 0 {
		pooled, err = isPooled(ctx, bare) // PgBouncer refuses settings that it cannot carry
	}
	if err != nil || !pooled {
		return nil, err
	}
	config.RuntimeParams = bare.RuntimeParams
	if !strings.Contains(config.ConnString(), "default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // which names no statement
	}
	return settings, nil
}

// isPooled compares the process that a connection was told that it has with the one that
// answers. A pooler makes the first up, since requests to cancel must come to it.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// takeSettings removes from a connection's parameters those that a pooler would refuse or drop.
func takeSettings(parameters map[string]string) map[string]string {
	settings := map[string]string{}
	for _, match := range option.FindAllStringSubmatch(parameters["options"], -1) {
		settings[strings.ReplaceAll(match[1], "-", "_")] = escaped.ReplaceAllString(match[2], "$1")
	}
	rest := strings.TrimSpace(option.ReplaceAllString(parameters["options"], ""))
	delete(parameters, "options")
	for name, value := range parameters {
		if !slices.Contains(carried, strings.ToLower(name)) {
			settings[name] = value
			delete(parameters, name)
		}
	}
	if rest != "" {
		parameters["options"] = rest // some hosts route by it
	}
	return settings
}

// setLocally makes settings until the end of a transaction.
func setLocally(q querier, settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(settings))
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = settings[name]
	}
	_, err := q.exec(`SELECT set_config(convert_from(name, 'UTF8'), convert_from(value, 'UTF8'), true) FROM unnest(?, ?) s (name, value)`, names, values)
	return err
}

// A transactingRunner gives each statement a transaction, for the sake of the settings.
type transactingRunner struct{ p *postgres }

func (r transactingRunner) exec(ctx context.Context, query string, args []any) (changed int64, _ error) {
	err := r.p.transact(ctx, r.p.readers, readCommitted, func(q querier) (err error) {
		changed, err = q.runner.exec(ctx, query, args)
		return err
	})
	return changed, err
}

func (r transactingRunner) query(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error {
	return r.p.transact(ctx, r.p.readers, readCommitted, func(q querier) error { return q.runner.query(ctx, query, args, read) })
}

// Package pgtest gives a test a PostgreSQL schema of its own.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable names the environment variable that holds the server's URL.
const Variable = "WINNOW_TEST_POSTGRES"

// URL leads to an empty schema, which is dropped when the test ends. Without a
// server, the test is skipped.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(Variable)
	if server == "" {
		t.Skip(Variable + " names no server")
	}
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+name)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+name+" CASCADE") })
	query := u.Query()
	query.Set("search_path", name)
	u.RawQuery = query.Encode()
	return u.String()
}

// Rows returns every row of the schema that url leads to, as text.
func Rows(t testing.TB, url string) (text string) {
	t.Helper()
	with(t, url, func(ctx context.Context, conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, `SET LOCAL bytea_output = 'escape'`); err != nil {
			return err
		}
		return conn.QueryRow(ctx, `SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I t', tablename), false, false, '')::text, '')
			FROM pg_tables WHERE schemaname = current_schema()`).Scan(&text)
	})
	return text
}

// Exec runs statements.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	with(t, url, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

// with names the schema within a transaction, which also works behind a pooler.
func with(t testing.TB, url string, f func(context.Context, *pgx.Conn) error) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	schema := config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path")
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	if schema == "" {
		err = f(ctx, conn)
	} else {
		err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "SET LOCAL search_path = "+schema); err != nil {
				return err
			}
			return f(ctx, conn)
		})
	}
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		t.Fatal(err)
	}
}

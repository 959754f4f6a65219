package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
)

// trickyText is text that a database might refuse, cut short or take for an escape.
const trickyText = "a\x00b \\x41 'é' \"😀\" ? $1"

func fill(t *testing.T, db *DB) {
	t.Helper()
	_, items := putChunks(t, db, trickyText, trickyText, "")
	embedAll(t, db, items)
	putDocumentOf(t, db, "markup", markedUp("<b>"+trickyText+"</b>", trickyText))
	owner := memory.Owner{Tenant: "t", User: trickyText}
	turn := memory.Turn{Message: chat.New(chat.OpenAI, chat.User, trickyText), Time: time.Unix(1, 0), Pinned: true}
	must(db.AppendTurns(t.Context(), memory.Append{Owner: owner, Session: trickyText, RequestID: "r", Turns: []memory.Turn{turn, turn}}))
	must(db.ForkSession(t.Context(), owner, trickyText, "fork", 1))
	must(db.PutFact(t.Context(), owner, memory.Fact{Text: trickyText, Key: "k", Time: time.Unix(2, 0)}))
	must(db.PutTask(t.Context(), owner, "s", memory.Task{Version: 1}))
	message := texts.New(texts.Message, trickyText)
	prompt := texts.NewList([]texts.Entry{{Note: "n", Texts: []*texts.Text{texts.New(texts.Sent, trickyText+"!", message)}}})
	miss := receipt.NearMiss{Reference: receipt.Reference{Source: items[0].Parent}, Body: []byte(trickyText)}
	for _, id := range []string{"kept", "expired"} {
		must(0, db.PutReceipt(t.Context(), receipt.Stored{
			Tenant: "t", ID: id, Time: time.Unix(int64(-len(id)), 0), Body: []byte(id), Question: texts.New(texts.Question, id), Prompt: prompt, NearMisses: []receipt.NearMiss{miss},
		}))
	}
	must(0, db.ExpireReceipts(t.Context(), time.Unix(-5, 0)))
	// The highest ids belong to something deleted, and must not be given out again.
	scope, _ := putChunks(t, db, "gone", "text")
	if err := db.DeleteCollection(t.Context(), scope); err != nil {
		t.Fatal(err)
	}
}

// contents returns every row of every table that is copied, and the tables' last ids.
func contents(t *testing.T, db *DB, tables []table) (rows []string) {
	t.Helper()
	q := db.read(t.Context())
	for _, table := range tables {
		rows = append(rows, must(all(q, func(scan scanner, row *string) error {
			values, dest := make([]any, len(table.columns)), make([]any, len(table.columns))
			for i := range values {
				dest[i] = &values[i]
			}
			err := scan(dest...)
			*row = table.name
			for _, value := range values {
				switch v := value.(type) {
				case []byte:
					value = string(v)
				case bool:
					value = map[bool]int{true: 1}[v]
				}
				*row += fmt.Sprintf(" %#v", value)
			}
			return err
		}, `SELECT `+strings.Join(table.columns, ", ")+` FROM `+table.name))...)
		if table.autoIncrement {
			rows = append(rows, fmt.Sprint(table.name, " up to ", must(db.engine.lastID(q, table.name))))
		}
	}
	slices.Sort(rows)
	return rows
}

func TestABackupOfEitherDatabaseRestoresWholeIntoEither(t *testing.T) {
	tables := must(tablesOf(opened(t, engines["sqlite"](t)).read(t.Context())))
	onEach(t, func(t *testing.T, from *DB) {
		fill(t, from)
		path := filepath.Join(t.TempDir(), "backup")
		if err := from.Backup(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		onEach(t, func(t *testing.T, to *DB) {
			if err := to.Restore(t.Context(), path); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(contents(t, from, tables), contents(t, to, tables)); diff != "" {
				t.Error(diff)
			}
			if items := must(to.Items(t.Context(), []int64{3})); len(items) != 1 || items[0].Text != "Birds\n"+trickyText {
				t.Errorf("the chunk with markup is searched as %+v", items)
			}
			if to.ID() != from.ID() || to.Epoch() == from.Epoch() || !slices.Equal(must(to.HandleKey(t.Context())), must(from.HandleKey(t.Context()))) {
				t.Error("the copy must keep the id and the handles' key, and not the epoch")
			}
			if changes := must(to.Changes(t.Context(), trickyText, 0, 100)); len(changes) != 4 {
				t.Errorf("the log that indexes are rebuilt from is %v", changes)
			}
			if err := to.Restore(t.Context(), path); err == nil || !strings.Contains(err.Error(), "not empty") {
				t.Errorf("a second restore: %v", err)
			}
		})
	})
}

func TestBothSchemasHaveTheSameColumns(t *testing.T) {
	var want []string
	for _, table := range must(tablesOf(opened(t, engines["sqlite"](t)).read(t.Context()))) {
		want = append(want, fmt.Sprint(table.name, " ", table.autoIncrement, ": ", strings.Join(table.columns, " ")))
	}
	got := must(all(opened(t, engines["postgres"](t)).read(t.Context()), column[string], `
		SELECT table_name || ' ' || bool_or(is_identity = 'YES') || ': ' || string_agg(column_name, ' ' ORDER BY ordinal_position)
		FROM information_schema.columns
		WHERE table_schema = current_schema() AND is_generated = 'NEVER' AND table_name::bytea != ALL (?) GROUP BY table_name`,
		list(slices.Concat(derived, []string{"claims", "winnow_format"}))))
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNotAWholeBackupIsRefused(t *testing.T) {
	db, path := opened(t, engines["sqlite"](t)), filepath.Join(t.TempDir(), "backup")
	fill(t, db)
	if err := db.Backup(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	whole, empty := must(os.ReadFile(path)), opened(t, engines["sqlite"](t))
	for name, data := range map[string][]byte{"empty": nil, "text": []byte(strings.Repeat("hello\n", 100)), "cut off": whole[:len(whole)/2]} {
		path := filepath.Join(t.TempDir(), "backup")
		if err := errors.Join(os.WriteFile(path, data, 0o600), empty.Restore(t.Context(), path)); err == nil || !strings.Contains(err.Error(), "backup") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

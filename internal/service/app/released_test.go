package app_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/record/pgtest"
	"github.com/winnow/winnow/internal/service/app"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Each file in testdata/released holds what one released format wrote, and is never
// changed: the record in each database, a backup, an export, and the answers given then.
const releasedKey = "the-key-of-the-released-test-stores"

// releasedModels is the default model of each release, which its stores keep.
var releasedModels = map[string]string{"1.zip": embed.MiniLM, "2.zip": embed.Granite}

func checkModel(t *testing.T, s *apptest.Server, want string) {
	t.Helper()
	if got := must(s.Operator().Status(t.Context(), &winnowv1.StatusRequest{})).GetModel().GetName(); got != want {
		t.Errorf("the model is %q, want %q", got, want)
	}
}

func TestANewStoreKeepsTheDefaultModelAfterTryingAnother(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for _, named := range []string{"", embed.MiniLM, ""} {
		c := config.Config{Data: data, Embedding: config.Embedding{Model: named}}
		s := apptest.Start(t, apptest.Options{Config: c, DefaultModel: true})
		checkModel(t, s, cmp.Or(named, embed.DefaultModel))
		reply := call(t, s, "ingest", `{"collection":"help","wait":true,"documents":[{"id":"a","text":"zebra"}]}`)
		if reply.Get("coverage.with_vectors").Int() != 1 {
			t.Errorf("with the model %q, ingest gave %s", named, reply.Raw)
		}
		s.Shutdown()
	}
}

// A question is a call, and the part of its reply that every later version must give.
type question struct {
	Route string
	Body  json.RawMessage
	Path  string `json:",omitempty"`
	Reply json.RawMessage
}

func (q question) ask(t *testing.T, s *apptest.Server) gjson.Result {
	t.Helper()
	status, reply := send(t, s, http.MethodPost, "/v1/"+q.Route, string(q.Body), "Authorization", "Bearer "+releasedKey)
	if status != http.StatusOK {
		t.Fatalf("%s %s answered %d: %s", q.Route, q.Body, status, reply.Raw)
	}
	return reply.Get(cmp.Or(q.Path, "@this"))
}

// holds lets a later version add fields.
func holds(got, want gjson.Result) (same bool) {
	if want.Type != gjson.JSON {
		return got.Type == want.Type && got.String() == want.String()
	}
	same = !want.IsArray() || len(got.Array()) == len(want.Array())
	for key, value := range want.ForEach {
		same = same && holds(got.Get(gjson.Escape(key.String())), value)
	}
	return same
}

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/released/*.zip")
	if len(releases) == 0 {
		t.Fatal("there is no released store")
	}
	for _, release := range releases {
		archive := must(zip.OpenReader(release))
		t.Cleanup(func() { archive.Close() })
		file := func(name string) []byte { return must(fs.ReadFile(archive, name)) }
		restore := func(t *testing.T, c config.Config) (config.Config, string) {
			ok(t, app.Restore(t.Context(), c, bytes.NewReader(file("backup"))))
			return c, "sqlite.json"
		}
		for name, open := range map[string]func(*testing.T, string) (config.Config, string){
			"its data folder": func(t *testing.T, data string) (config.Config, string) {
				ok(t, os.WriteFile(filepath.Join(data, "record.db"), file("record.db"), 0o600))
				return config.Config{Data: data}, "sqlite.json"
			},
			"its database": func(t *testing.T, data string) (config.Config, string) {
				c := sharedConfig(t)
				c.Data = data
				pgtest.Exec(t, c.Postgres, string(file("postgres.sql")))
				return c, "postgres.json"
			},
			"its backup": func(t *testing.T, data string) (config.Config, string) { return restore(t, config.Config{Data: data}) },
			"its backup, in PostgreSQL": func(t *testing.T, data string) (config.Config, string) {
				c := sharedConfig(t)
				c.Data = data
				return restore(t, c)
			},
		} {
			t.Run(filepath.Base(release)+"/"+name, func(t *testing.T) {
				c, answers := open(t, t.TempDir())
				const century = 36500
				c.Retention = config.Retention{ReceiptDays: century, HandleDays: century, AuditDays: century}
				s := apptest.Start(t, apptest.Options{Config: c, DefaultModel: true})
				checkModel(t, s, releasedModels[filepath.Base(release)])
				var questions []question
				ok(t, json.Unmarshal(file(answers), &questions))
				for _, q := range questions {
					if got := q.ask(t, s); !holds(got, gjson.ParseBytes(q.Reply)) {
						t.Errorf("%s %s:\n got %s\nwant %s", q.Route, q.Body, got.Raw, q.Reply)
					}
				}
				checkGoesOn(t, s, file("export.jsonl"))
			})
		}
	}
}

// checkGoesOn writes to the store: it imports the release's export as another user.
func checkGoesOn(t *testing.T, s *apptest.Server, export []byte) {
	operator := s.Operator()
	stream := must(operator.ImportUser(t.Context()))
	ok(t, stream.Send(&winnowv1.ImportUserRequest{User: "copy", Data: export}))
	must(stream.CloseAndRecv())
	importable := func(export []byte) int {
		return bytes.Count(export, []byte("\n")) - bytes.Count(export, []byte(`{"type":"kept"`))
	}
	if got, want := importable(exportOf(t, s, "copy")), importable(export); got != want {
		t.Errorf("of the export's %d lines, %d came back", want, got)
	}
	if report, err := operator.Doctor(t.Context(), &winnowv1.DoctorRequest{}); !report.GetHealthy() {
		t.Errorf("doctor: %v (%v)", report, err)
	}
}

func exportOf(t *testing.T, s *apptest.Server, user string) []byte {
	return drain(t, must(s.Operator().ExportUser(t.Context(), &winnowv1.ExportUserRequest{User: user})).Recv)
}

func drain[Piece interface{ GetData() []byte }](t *testing.T, next func() (Piece, error)) (data []byte) {
	for {
		piece, err := next()
		if err == io.EOF { //nolint:errorlint // a stream ends with exactly this
			return data
		}
		ok(t, err)
		data = append(data, piece.GetData()...)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

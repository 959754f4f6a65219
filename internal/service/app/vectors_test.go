package app_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// hashingEmbedder is quick enough for the thousands of vectors that a file needs.
func hashingEmbedder(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var data []any
		for i, input := range gjson.GetBytes(must(io.ReadAll(r.Body)), "input").Array() {
			var embedding []float32
			for _, b := range sha256.Sum256([]byte(input.Str)) {
				embedding = append(embedding, float32(int8(b)))
			}
			data = append(data, map[string]any{"index": i, "embedding": embedding})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data}) // the caller may have gone
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheFileOfVectorsIsCheckedAndScrubbed(t *testing.T) {
	t.Parallel()
	c := config.Config{Data: t.TempDir(), Embedding: config.Embedding{Model: "hashes", URL: hashingEmbedder(t)}}
	s := apptest.Start(t, apptest.Options{Config: c, Embedded: true})
	request := &winnowv1.IngestRequest{Collection: "help", Wait: true}
	for i := range 4100 {
		request.Documents = append(request.Documents, &winnowv1.Document{Id: fmt.Sprint(i), Text: fmt.Sprint("zebra ", i)})
		if len(request.GetDocuments()) == 820 {
			must(s.Operator().Ingest(t.Context(), request))
			request.Documents = nil
		}
	}
	s.Shutdown()

	path := filepath.Join(c.Data, "vectors", "1")
	s = apptest.Start(t, apptest.Options{Config: c, Embedded: true})
	whole := must(os.ReadFile(path))
	ok(t, os.WriteFile(path, append(whole[:len(whole)-100:len(whole)-100], make([]byte, 100)...), 0o600))
	if report := must(s.Operator().Doctor(t.Context(), &winnowv1.DoctorRequest{})); !report.GetHealthy() || len(report.GetNotes()) != 1 {
		t.Errorf("doctor: %v", report)
	}
	s.Shutdown()

	var first []byte
	db := s.Record()
	ok(t, db.ItemVectors(t.Context(), must(db.Spaces(t.Context()))[0], []int64{1}, func(v vector.Stored) error {
		first = v.Vector.Bytes()[4:]
		return nil
	}))
	ok(t, db.Close())
	if len(first) == 0 || !bytes.Contains(must(os.ReadFile(path)), first) {
		t.Fatal("the file was not made again")
	}
	c.Embedding = config.Embedding{Model: config.NoModel}
	s = apptest.Start(t, apptest.Options{Config: c, Embedded: true})
	must(s.Operator().DeleteDocuments(t.Context(), &winnowv1.DeleteDocumentsRequest{Collection: "help", Ids: []string{"0"}}))
	if bytes.Contains(s.Stored(), first) {
		t.Error("a deleted vector is still on the disk")
	}
}

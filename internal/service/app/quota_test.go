package app_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const quota = 1_000_000

func startWithQuota(t *testing.T) *apptest.Server {
	limits := config.Limits{QuotaMB: 1, TenantQuotaMB: map[string]int32{"free": 0}}
	return apptest.Start(t, apptest.Options{Config: config.Config{Limits: limits}})
}

func storedBytes(t *testing.T, s *apptest.Server) int64 {
	return must(s.Status(t.Context(), &winnowv1.StatusRequest{Counts: true})).GetStoredBytes()
}

func randomWords(rng *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "w%d ", rng.IntN(5000))
	}
	return b.String()
}

// storingCalls take a number that makes their names new, and a text.
var storingCalls = []struct{ route, body string }{
	{"ingest", `{"collection":"c","documents":[{"id":"%d","text":%q}]}`},
	{"ingest", `{"collection":"c","documents":[{"id":"m%d","text":"a","metadata":{"note":%q}}]}`},
	{"append", `{"user":"ada","session":"s%d","messages":[{"role":"user","content":%q}]}`},
	{"remember", `{"user":"ada","key":"k%d","text":%q}`},
	{"tasks/update", `{"user":"ada","session":"t%d","state":{"goal":%q}}`},
	{"checkpoints/save", `{"user":"ada","session":"t","name":"%d","data":{"note":%q}}`},
}

func TestEachKindOfWriteCountsOnceAgainstTheQuota(t *testing.T) {
	t.Parallel()
	s, rng := startWithQuota(t), rand.New(rand.NewPCG(1, 2))
	for i, c := range storingCalls {
		before, text := storedBytes(t, s), randomWords(rng, 900)
		call(t, s, c.route, c.body, i, text)
		if grew := int(storedBytes(t, s) - before); grew < len(text)-1 || grew > len(text)+200 {
			t.Errorf("%s of %d bytes counts as %d", c.route, len(text), grew)
		}
	}
	before, text := storedBytes(t, s), randomWords(rng, 50_000)
	call(t, s, "assemble", `{"model":"gpt-4o","budget":500,"user":"ada","messages":[
		{"role":"user","content":"Read it."},{"role":"assistant","content":%q},{"role":"user","content":"And now?"}]}`, text)
	if grew := int(storedBytes(t, s) - before); grew < len(text) {
		t.Errorf("%d bytes behind a handle count as %d", len(text), grew)
	}
	call(t, s, "forget", `{"user":"ada","all":true}`)
	call(t, s, "collections/delete", `{"collection":"c"}`)
	if left := storedBytes(t, s); left != 0 {
		t.Errorf("%d bytes count once all is deleted", left)
	}
}

func TestTheNamesOfSkippedFilesStayWithinTheQuota(t *testing.T) {
	t.Parallel()
	s, dir := startWithQuota(t), t.TempDir()
	for i := range 100 {
		ok(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%0200d.png", i)), nil, 0o600))
	}
	ingest := func(root string) (grew int64) {
		before := storedBytes(t, s)
		must(upload.Folder(t.Context(), s.Client, dir, upload.Options{Collection: "c", Root: root}))
		return storedBytes(t, s) - before
	}
	if first, again := ingest("a"), ingest("a"); first < 20_000 || again != 0 {
		t.Errorf("20,000 bytes of names count as %d, and as %d more when they are sent again", first, again)
	}
	call(t, s, "ingest", storingCalls[0].body, 0, randomWords(rand.New(rand.NewPCG(7, 8)), quota-35_000))
	if grew := ingest("b"); grew != 0 {
		t.Errorf("without room for the names, %d bytes were stored", grew)
	}
}

func TestWritesAtOnceStayWithinTheQuota(t *testing.T) {
	t.Parallel()
	s := startWithQuota(t)
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			rng := rand.New(rand.NewPCG(3, uint64(w)))
			for i, code := w*1000, http.StatusOK; code == http.StatusOK; i++ {
				c := storingCalls[rng.IntN(3)]
				code, _ = send(t, s, http.MethodPost, "/v1/"+c.route, fmt.Sprintf(c.body, i, randomWords(rng, 1+rng.IntN(50_000))))
				if code != http.StatusOK && code != http.StatusInsufficientStorage {
					t.Errorf("%s answered %d", c.route, code)
				}
			}
		})
	}
	writers.Wait()
	if stored := storedBytes(t, s); stored > quota || stored < quota-50_100 {
		t.Errorf("writes were refused with %d bytes stored", stored)
	}
}

func TestAFullTenantCanStillPromptAndMakeRoom(t *testing.T) {
	t.Parallel()
	s, rng := startWithQuota(t), rand.New(rand.NewPCG(5, 6))
	dir, large := t.TempDir(), randomWords(rng, quota*95/100)
	ok(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte(large), 0o600))
	mirror := func(c *client.Client) error {
		_, err := upload.Folder(t.Context(), c, dir, upload.Options{Collection: "c", Root: "r"})
		return err
	}
	ok(t, mirror(s.Client))
	ok(t, os.WriteFile(filepath.Join(dir, "b.txt"), []byte(large), 0o600))
	if err := mirror(s.Client); status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "quota") {
		t.Errorf("a folder past the quota gave %v", err)
	}
	ok(t, mirror(s.Operator(client.WithTenant("free"))))

	prompt := fmt.Sprintf(`{"model":"gpt-4o","budget":500,"user":"ada","messages":[
		{"role":"user","content":"Read it."},{"role":"assistant","content":%q},{"role":"user","content":"And now?"}]}`, large[:60_000])
	if receipt := call(t, s, "assemble", "%s", prompt).Get("receipt"); receipt.Get("id").String() != "" || !strings.Contains(receipt.Get("notes").Raw, "quota") {
		t.Errorf("without room, a prompt has the receipt %s", receipt.Raw)
	}
	ok(t, os.Remove(filepath.Join(dir, "a.txt")))
	ok(t, os.Remove(filepath.Join(dir, "b.txt")))
	ok(t, os.WriteFile(filepath.Join(dir, "c.txt"), []byte("short"), 0o600))
	ok(t, mirror(s.Client))
	if receipt := call(t, s, "assemble", "%s", prompt).Get("receipt"); receipt.Get("id").String() == "" {
		t.Errorf("with room again, a prompt has the receipt %s", receipt.Raw)
	}
}

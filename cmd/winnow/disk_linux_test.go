package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/model/providertest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestAFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	t.Parallel()
	// The server gets a small disk that only it can see, which needs no privilege.
	const small = `mount -t tmpfs -o size=24m,mode=700 tmpfs "$WINNOW_DATA" && exec "$@"`
	data, err := os.MkdirTemp("", "") // a short name, for the socket's sake
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(data) })
	provider := providertest.Start(t, providertest.Options{})
	provider.Always(providertest.Say("Noted."))
	u := newUser(t, "WINNOW_DATA="+data, "WINNOW_PROXY_OPENAI="+provider.URL+"/v1")
	onSmallDisk := func(args ...string) *exec.Cmd {
		cmd := exec.Command("unshare", append([]string{"--user", "--map-root-user", "--mount", "sh", "-c", small, "sh"}, args...)...)
		cmd.Env = u.env
		return cmd
	}
	if out, err := onSmallDisk("true").CombinedOutput(); err != nil {
		t.Skipf("no private mounts here: %v: %s", err, out)
	}
	s := u.start(onSmallDisk(u.command("serve", "--listen", "127.0.0.1:0").Args...))
	ctx, a := t.Context(), newActor(0)
	check(t, seed(ctx, s.Client))
	work := func() {
		t.Helper()
		for range 60 {
			check(t, a.choose(mixed).do(a, ctx, s.Client))
		}
	}
	work()
	store := func(collection string, size int) error {
		_, err := s.Ingest(ctx, &winnowv1.IngestRequest{Collection: collection, Documents: []*winnowv1.Document{{Id: "a", Text: strings.Repeat("-- -- --\n", size/9)}}})
		return err
	}
	check(t, store("large", 3<<20))
	_, err = s.Append(ctx, &winnowv1.AppendRequest{User: "leaver", Session: "s", Messages: []string{`{"role":"user","content":"Goodbye."}`}})
	check(t, err)
	awaitReadiness(t, s, http.StatusOK)

	root := fmt.Sprintf("/proc/%d/root", s.cmd.Process.Pid) // where its mounts can be seen
	ballast := root + data + "/ballast"
	fill := func() {
		t.Helper()
		if os.WriteFile(ballast, make([]byte, 24<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
	}
	fill()
	for refused := 0; refused < 5; {
		if err := a.ingest(ctx, s.Client); err != nil {
			refused++
			if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "is full") {
				t.Fatal(err)
			}
			clear(a.uncertain) // a refused write is known not to have happened
		}
	}
	check(t, a.verify(ctx, s.Client))
	check(t, a.assemble(ctx, s.Client))
	contains(t, proxyLongTalk(t, s), "Nothing of this call was stored", "not stored", "is full")
	awaitReadiness(t, s, http.StatusServiceUnavailable)

	_, err = s.Forget(ctx, &winnowv1.ForgetRequest{User: "leaver", All: true})
	check(t, err)
	fill()
	deleted, err := s.DeleteDocuments(ctx, &winnowv1.DeleteDocumentsRequest{Collection: "large", Ids: []string{"a"}})
	if err != nil || deleted.Deleted != 1 {
		t.Fatal(deleted, err)
	}
	awaitReadiness(t, s, http.StatusOK) // the deletion made room
	check(t, store("small", 100))
	fill()
	awaitReadiness(t, s, http.StatusServiceUnavailable)

	check(t, os.Remove(ballast))
	awaitReadiness(t, s, http.StatusOK)
	work()
	check(t, a.verify(ctx, s.Client))
	operator, err := client.New("unix:" + root + s.socket)
	check(t, err)
	defer operator.Close()
	(&server{operator: operator}).checkHealthy(t)
}

func awaitReadiness(t *testing.T, s *server, want int) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		reply, err := http.Get("http://" + s.addr + "/readyz")
		check(t, err)
		if reply.Body.Close(); reply.StatusCode == want {
			return
		} else if time.Since(began) > 30*time.Second {
			t.Fatalf("/readyz answers %d, not %d", reply.StatusCode, want)
		}
	}
}

// proxyLongTalk sends a conversation that must be compacted and recorded, and returns the reply's notes.
func proxyLongTalk(t *testing.T, s *server) string {
	t.Helper()
	var turns strings.Builder
	for i := range 200 {
		fmt.Fprintf(&turns, `{"role":"user","content":"Item %d%s"},{"role":"assistant","content":"Noted."},`, i, strings.Repeat(" is on the list.", 100))
	}
	body := `{"model":"gpt-4o","messages":[` + turns.String() + `{"role":"user","content":"Count them."}]}`
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+s.addr+"/v1/chat/completions", strings.NewReader(body))
	check(t, err)
	request.Header = http.Header{"Winnow-Budget": {"4000"}, "Winnow-User": {"proxied"}, "Winnow-Session": {"list"}}
	reply, err := http.DefaultClient.Do(request)
	check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("the proxy answered %s", reply.Status)
	}
	return strings.Join(reply.Header.Values("Winnow-Note"), "\n")
}

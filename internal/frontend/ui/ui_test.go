package ui_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/frontend/ui"
	"github.com/winnow/winnow/internal/service/apptest"
)

// The page itself is tested in a browser, by the Python in tests.

func TestGatewayRelaysOnlyThePagesCalls(t *testing.T) {
	gateway := ui.Gateway(apptest.Start(t, apptest.Options{}).Client, "secret")
	const users, ours = "POST http://127.0.0.1:7702/v1/users/list", "Authorization: Bearer secret"
	for _, c := range []struct {
		name, request, body string
		headers             []string
		status              int
		reply               string
	}{
		{"the page", "GET http://127.0.0.1:7702/ui/", "", nil, 200, "<title>Winnow"},
		{"the token", users, "{}", []string{ours, "Origin: http://127.0.0.1:7702"}, 200, `"users":[]`},
		{"who is calling", "GET http://127.0.0.1:7702/v1/caller", "", []string{ours}, 200, `"tenant":"default"`},
		{"who is calling, with no token", "GET http://127.0.0.1:7702/v1/caller", "", nil, 401, "token"},
		{"a forwarded port", "POST http://localhost:9000/v1/users/list", "{}", []string{ours}, 200, `"users":[]`},
		{"localhost in capitals", "POST http://LOCALHOST:9000/v1/users/list", "{}", []string{ours}, 200, `"users":[]`},
		{"no token", users, "{}", nil, 401, "token"},
		{"a wrong token", users, "{}", []string{"Authorization: Bearer secre"}, 401, "token"},
		{"a token in the query", users + "?token=secret", "{}", nil, 401, "token"},
		{"a foreign host", "POST http://rebound.example:7702/v1/users/list", "{}", []string{ours}, 403, "Host"},
		{"a foreign origin", users, "{}", []string{ours, "Origin: https://other.example"}, 403, "Origin"},
		{"another port's page", users, "{}", []string{ours, "Origin: http://127.0.0.1:8080"}, 403, "Origin"},
		{"a route that the page has no use for", "POST http://127.0.0.1:7702/v1/collections/delete", "{}", []string{ours}, 404, ""},
		{"bad JSON", users, "{", []string{ours}, 400, "message"},
		{"the server's refusal", "POST http://127.0.0.1:7702/v1/receipts/get", `{"id": "r1"}`, []string{ours}, 404, "no receipt"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		r := httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(c.body))
		w := httptest.NewRecorder()
		for _, header := range c.headers {
			name, value, _ := strings.Cut(header, ": ")
			r.Header.Set(name, value)
		}
		gateway.ServeHTTP(w, r)
		if reply, _ := io.ReadAll(w.Body); w.Code != c.status || !strings.Contains(string(reply), c.reply) {
			t.Errorf("%s: got %d %s, want %d with %q", c.name, w.Code, reply, c.status, c.reply)
		}
	}
}

func TestPageMayLoadNothingFromElsewhere(t *testing.T) {
	w := httptest.NewRecorder()
	ui.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/ui/", nil))
	policy := w.Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") || strings.ContainsAny(policy, "*:") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestOpenKeepsTheTokenOffTheCommandLine(t *testing.T) {
	dir := t.TempDir()
	browser, seen := filepath.Join(dir, "browser"), filepath.Join(dir, "browser.seen")
	script := "#!/bin/sh\n{ echo \"$@\"; cat \"$1\"; } >\"$0.part\" && mv \"$0.part\" \"$0.seen\"\n"
	if err := os.WriteFile(browser, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("BROWSER", browser)
	const address = "http://127.0.0.1:7702/ui/#token=secret"
	if err := ui.Open(address, dir); err != nil {
		t.Fatal(err)
	}
	var got []byte
	for deadline := time.Now().Add(time.Minute); got == nil && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		got, _ = os.ReadFile(seen)
	}
	if arguments, page, _ := strings.Cut(string(got), "\n"); strings.Contains(arguments, "secret") || !strings.Contains(page, "url="+address) {
		t.Errorf("the browser was given %q, which holds %q", arguments, page)
	}
}

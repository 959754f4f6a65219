//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

var handbook = files{
	"pets.md":     "# Pets\n\nDogs and cats are welcome in the office on Fridays, if they stay on a lead.\n",
	"expenses.md": "# Expenses\n\nTrain tickets and hotels are repaid within a month. Keep every receipt.\n",
	"retry.go":    "package net\n\n// backoff doubles the delay after each failed attempt.\nfunc backoff(attempt int) int {\n\treturn 100 << attempt\n}\n",
	".env":        "PET_PASSWORD=swordfish\n",
}

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	u := newUser(t, "WINNOW_EMBEDDING_MODEL=")
	u.write(handbook)
	args := []string{"assemble", "can my dog come to the office?", "--from", ".", "--budget", "300"}
	r := u.ok(args...)
	contains(t, r.stdout, "Dogs and cats are welcome", "pets.md", args[1])
	contains(t, r.stderr, "3 added", "Receipt", "of 300 tokens", "pets.md:1-3")
	for _, unwanted := range []string{"swordfish", "backoff", "\x1b"} {
		if strings.Contains(r.stdout+r.stderr, unwanted) {
			t.Errorf("%q in:\n%s%s", unwanted, r.stdout, r.stderr)
		}
	}
	reply := ask(u, &winnowv1.AssembleResponse{}, args...)
	if reply.GetTokens() > 300 || len(reply.GetCitations()) == 0 || reply.GetCitations()[0].GetPath() != "pets.md" {
		t.Fatalf("got %v", reply)
	}
	contains(t, r.stdout, reply.GetCitations()[0].GetLabel())

	// No word of this question is in the file, so only vectors can find it.
	u.ok("ingest", ".", "--wait")
	u.finds("pets.md", "bringing a puppy", "--limit", "1")
	u.finds("", "puppy", "--mode", "keyword")

	contains(t, u.exits(1, "assemble", args[1], "--budget", "5").stderr, "budget")

	var long strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&long, "Line %d takes a while to embed.\n", i)
	}
	u.write(files{"long.txt": long.String()})
	contains(t, u.ok("ingest", "long.txt").stderr, "--wait waits")
}

func TestWithoutTheModelKeywordSearchGoesOnAndSaysSo(t *testing.T) {
	t.Parallel()
	empty := t.TempDir()
	u := newUser(t, "WINNOW_EMBEDDING_MODEL=", "HF_HUB_OFFLINE=1", "HF_HOME="+empty, "HF_HUB_CACHE="+empty)
	u.write(handbook)
	r := u.ok("assemble", "are dogs welcome in the office?", "--from", ".")
	contains(t, r.stdout, "Dogs and cats")
	contains(t, r.stderr, "note:", "HF_HUB_OFFLINE")
}

func TestFromAndFiltersNarrowASearch(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"a/x.md": "otter", "a/sub/x.md": "otter", "a/[x].md": "otter", "a/y.txt": "otter", "b/x.md": "otter"})
	u.ok("ingest", "a", "--metadata", "team=red")
	u.ok("ingest", "b", "--metadata", "team=blue")
	u.finds("b/x.md", "otter", "--filter", "team=blue", "--filter", "team=green")
	u.finds("a/y.txt", "otter", "--path", "*.txt")
	u.finds("b/x.md", "otter", "--from", "b")
	for _, file := range []string{"a/x.md", "a/sub/x.md", "a/[x].md"} {
		u.finds(file, "otter", "--from", file)
	}
}

func TestJSONIsTheRoutesObject(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(handbook)
	s := u.serve()
	u.ok("ingest", ".", "--addr", s.addr)
	resp, err := http.Post("http://"+s.addr+"/v1/search", "application/json", strings.NewReader(`{"collections":["default"],"query":"hotels"}`))
	check(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(t, err)
	contains(t, string(body), "Train tickets")
	if got := u.ok("search", "hotels", "--json").stdout; strings.TrimSpace(got) != strings.TrimSpace(string(body)) {
		t.Errorf("the command printed\n%s\nand the route answered\n%s", got, body)
	}
}

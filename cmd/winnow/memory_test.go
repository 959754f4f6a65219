package main

import (
	"strings"
	"testing"
)

func TestFactsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	u := newUser(t, "WINNOW_USER=ada", "TZ=UTC")
	u.ok("remember", "Lives in Paris", "--key", "city", "--time", "2019-05-01")
	contains(t, u.ok("remember", "Lives in \x1b[2JLisbon", "--key", "city").stdout, "f2", "supersedes f1")
	contains(t, u.ok("recall", "lives").stdout, `Lives in \x1b[2JLisbon`)
	contains(t, u.ok("recall", "lives", "--as-of", "2020-01-01").stdout, "2019-05-01", "Paris")
	u.ok("facts", "pin", "f2")
	contains(t, u.ok("facts", "restore", "f1").stdout, "Lisbon  (pinned, withdrawn)")

	u.stdin = u.ok("export").stdout
	contains(t, u.ok("import", "-", "--user", "copy").stdout, "2 facts")
	u.stdin += "{"
	contains(t, u.exits(1, "import", "-").stderr, "standard input: line 4")

	u.exits(2, "forget")
	u.exits(2, "forget", "--all")
	contains(t, u.ok("forget", "--all", "--user", "ada").stdout, "Forgot 2 facts")
	if list := u.ok("facts", "list").stdout; strings.Contains(list, "Lives") {
		t.Errorf("after forgetting:\n%s", list)
	}
	contains(t, u.ok("facts", "list", "--user", "copy", "--history").stdout, "Paris", "Lisbon")
}

func TestAnOldRowsIDForgetsThatRowAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t, "TZ=UTC")
	for _, job := range [][2]string{{"Acme", "2018"}, {"Globex", "2020"}, {"Acme", "2023"}} {
		u.ok("remember", job[0], "--key", "job", "--time", job[1]+"-01-01")
	}
	const row = "f1@2018-01-01T00:00:00Z"
	contains(t, u.ok("facts", "list", "--history").stdout, row)
	contains(t, u.ok("facts", "list", "--as-of", "2019-01-01").stdout, row)
	contains(t, u.ok("recall", "Acme", "--as-of", "2019-01-01").stdout, row)
	u.ok("forget", row)
	contains(t, u.ok("facts", "list").stdout, "2023-01-01", "Acme")
}

func TestTaskStateFromTheCommandLine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("task", "update", "s", "--goal", "Fix it", "--todo", "read, think", "--todo", "patch")
	u.ok("checkpoints", "save", "s", "start")
	contains(t, u.ok("task", "update", "s", "--done", "1", "--start", "2").stdout, "Fix it", "read, think (done)", "patch (in_progress)")
	contains(t, u.exits(2, "task", "update", "s", "--done", "3").stderr, "no to-do 3")
	contains(t, u.ok("checkpoints", "restore", "s", "start").stdout, `"s~1"`)
	contains(t, u.ok("task", "get", "s").stdout, "patch (pending)")
	contains(t, u.ok("checkpoints", "list", "s").stdout, "start")
	u.ok("checkpoints", "delete", "s", "start")
	u.exits(1, "checkpoints", "restore", "s", "start")
}

//go:build unix

package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// script runs every command that ends by itself and needs no chat model or data set.
// $HANDLE, $FACT and $KEY stand for what an earlier line printed.
const script = `ingest notes
search otters
assemble otters
collections list
collections get default
documents list
documents get notes/a.md
documents delete notes/a.md
collections delete default
audit run.json
savings
compact run.json --budget 300
expand $HANDLE
append job --file run.json
sessions list
sessions get job
sessions pin job 1
sessions unpin job 1
sessions fork job again
sessions delete again
task update job --goal finish
task get job
checkpoints save job here
checkpoints list job
checkpoints restore job here
checkpoints delete job here
remember swims --key sport
facts list
facts pin $FACT
facts unpin $FACT
remember rows --key sport
facts restore $FACT
facts correct $FACT dives
recall swims
export
import export.out --user ada
forget --all --user ada
keys create
keys list
keys revoke $KEY
audit-log
proto contract
models list
models refresh table.json
doctor
reindex
backup saved
status
stop
restore saved --data restored`

// The others have tests of their own.
var unscripted = []string{"agent", "bench", "completion", "help", "mcp", "proto", "run", "serve", "ui"}

func TestEveryCommandPrintsJSONAndNoEscapesToAPipe(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	turn := `,{"role":"assistant","content":"` + strings.Repeat("Otters hold hands. ", 30) + `"},{"role":"user","content":"More."}`
	u.write(files{"notes/a.md": "Otters hold hands.", "run.json": `[{"role":"user","content":"Go."}` + strings.Repeat(turn, 6) + "]"})
	u.write(files{"table.json": modelTable(8000)})

	printed := map[string]string{}
	for line := range strings.Lines(script) {
		args := strings.Fields(os.Expand(line, func(name string) string { return printed[name] }))
		r := u.ok(append(args, "--json")...)
		if r.stdout == "" || strings.ContainsAny(r.stdout+r.stderr, "\x1b\r") {
			t.Errorf("%q printed %q and %q", args, r.stdout, r.stderr)
		}
		for object := range strings.Lines(r.stdout) {
			if err := json.Unmarshal([]byte(object), new(map[string]any)); err != nil {
				t.Errorf("%q printed %q: %v", args, object, err)
			}
		}
		for name, pattern := range printedIDs {
			if match := pattern.FindStringSubmatch(r.stdout); match != nil && printed[name] == "" {
				printed[name] = match[1]
			}
		}
		u.write(files{args[0] + ".out": r.stdout})
	}

	for _, command := range u.commands() {
		runs := func(line string) bool { return strings.HasPrefix(line+" ", command+" ") }
		if !slices.Contains(unscripted, command) && !slices.ContainsFunc(strings.Split(script, "\n"), runs) {
			t.Errorf("the script lacks %q", command)
		}
	}
}

var printedIDs = map[string]*regexp.Regexp{
	"HANDLE": regexp.MustCompile(`"handle":"(h\d+)"`),
	"FACT":   regexp.MustCompile(`"id":"(f\d+)"`),
	"KEY":    regexp.MustCompile(`"id":"(key_\w+)"`),
}

// commands lists the commands below one, as the shell's completion does.
func (u *user) commands(path ...string) []string {
	var all []string
	for line := range strings.Lines(u.ok(slices.Concat([]string{"__complete"}, path, []string{""})...).stdout) {
		if name, _, described := strings.Cut(line, "\t"); described {
			all = append(all, strings.Join(append(path, name), " "))
			if len(path) == 0 && !slices.Contains(unscripted, name) {
				all = append(all, u.commands(name)...)
			}
		}
	}
	return all
}

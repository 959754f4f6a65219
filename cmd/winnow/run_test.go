//go:build unix

package main

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// userWithAgent has a shell script for their Codex.
func userWithAgent(t *testing.T, script string) *user {
	bin := t.TempDir()
	check(t, os.WriteFile(filepath.Join(bin, "codex"), []byte("#!/bin/sh\n"+script), 0o700))
	return newUser(t, "PATH="+bin+":/usr/bin:/bin", "TMPDIR="+bin)
}

func TestRunLeavesTheAgentItsStreamsAndExitCode(t *testing.T) {
	u := userWithAgent(t, `cat; for last; do :; done; echo "$last"; exit 7`)
	u.stdin = "typed\n"
	r := u.exits(7, "run", "codex", "exec", "--json")
	if r.stdout != "typed\n--json\n" {
		t.Errorf("the output is %q", r.stdout)
	}
	contains(t, r.stderr, "no call of a model")
	contains(t, u.exits(2, "run", "cursor").stderr, "claude, codex, opencode")
}

func TestRunSaysWhereFlagsGo(t *testing.T) {
	const hint = "go before the agent's name"
	u := userWithAgent(t, "exit 1")
	contains(t, u.exits(1, "run", "codex", "--budget=60000").stderr, hint)
	contains(t, u.exits(2, "run", "-p", "hello", "codex").stderr, hint)
	contains(t, u.exits(2, "codex").stderr, "\trun\n")
	if r := u.exits(1, "run", "codex", "exec", "--json", "budget"); strings.Contains(r.stderr, hint) {
		t.Errorf("for the agent's own flags: %s", r.stderr)
	}
}

func TestRunPassesSignalsOn(t *testing.T) {
	for script, want := range map[string]int{
		`trap 'exit 3' TERM; echo ready; while :; do sleep 0.05; done`: 3,
		`echo ready; exec sleep 60`:                                    128 + int(syscall.SIGTERM),
	} {
		cmd := userWithAgent(t, script).command("run", "codex")
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		bufio.NewScanner(stdout).Scan()
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: got %v, want the code %d", script, err, want)
		}
	}
}

func TestRunKeepsFoldersOutsideARepositoryApart(t *testing.T) {
	u := userWithAgent(t, `echo "$@"`)
	owner := func() string {
		u.dir = folder(t, nil)
		return regexp.MustCompile(`--local-user=[^"]+`).FindString(u.ok("run", "codex").stdout)
	}
	first, second := owner(), owner()
	if first == "" || first == second {
		t.Fatalf("MCP was given %q and %q", first, second)
	}
}

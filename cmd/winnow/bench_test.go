//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestWrongBenchOptionsAreMistakesInUse(t *testing.T) {
	u := newUser(t)
	for args, want := range map[string]string{
		"ranking data --system best":     `unknown system "best"`,
		"code data --system no-luck":     `"luck" is not one of`,
		"locomo data --system no-prose":  `"prose" is not one of`,
		"questions data --budget 0":      "a budget must be",
		"replay data --half three-fifth": "unknown half",
	} {
		contains(t, u.exits(2, strings.Fields("bench "+args)...).stderr, want)
	}
	u.exits(1, "bench", "ranking", "missing")
}

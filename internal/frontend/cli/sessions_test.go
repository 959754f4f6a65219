package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

func TestConversationCommands(t *testing.T) {
	server := apptest.Start(t, apptest.Options{})
	t.Setenv("WINNOW_USER", "")
	file := `{"system":"Be brief.","messages":[{"role":"user","content":"Go."}`
	for i := range 40 {
		file += fmt.Sprintf(`,{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"sh","input":{"n":%d}}]}`+
			`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"output %[1]d\n%s"}]}`, i, strings.Repeat("word ", 60))
	}
	file += "]}"
	run := func(code int, line string, want ...string) string {
		t.Helper()
		var out strings.Builder
		got := Run(t.Context(), Process{Args: append(strings.Fields(line), "--addr", server.URL), Stdin: strings.NewReader(file), Stdout: &out, Stderr: &out})
		for _, text := range want {
			if got != code || !strings.Contains(out.String(), text) {
				t.Errorf("%s: want exit %d and %q, got %d:\n%s", line, code, text, got, out.String())
			}
		}
		return out.String()
	}

	short := run(0, "compact - --budget 1000", `{"system": "Be brief."`, "summarized", "of 1,000 tokens")
	handle := regexp.MustCompile(`handle=\\"(h\d+)`).FindStringSubmatch(short)[1]
	run(0, "expand "+handle+" --turns 4 --lines 1-2", "#4 tool:\noutput 1\n")
	run(exitUsage, "expand "+handle+" --lines 9-2", "12-30")
	run(exitFailure, "compact - --budget 5", "exceeds the budget of 5")
	run(exitUsage, "compact - --run 2", "holds 1 conversation")
	run(0, "audit - --budget 1000", "40 calls", "stale tool output", "With Winnow it would have cost")

	run(0, "append job --file - --request-id first", "Added 82 messages")
	run(0, "append job --file - --request-id first", "Nothing added")
	run(0, "append job Done. --role assistant", "at position 82")
	run(exitUsage, "append job", "text or --file")
	run(0, "sessions pin job 5", "Turn 5 is pinned")
	run(0, "assemble --session job --budget 1000 And now?", "Be brief.", "output 1\n", "And now?", "summary")
	run(0, "sessions fork job other --length 6", "at position 6")
	run(0, "sessions get other --position 5", "5 user", "pinned\noutput 1")
	run(0, "sessions list", "anthropic", "other")
	run(0, "assemble --user default --mode keyword output 17", "output 17\n", "memories")
	run(0, "sessions delete job", "Deleted 2 sessions")
}

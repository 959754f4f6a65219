package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/service/apptest"
)

func TestRun(t *testing.T) {
	file := `{"tools":[{"type":"function","function":{"name":"sh"}}],"messages":[{"role":"user","content":"Fix it."}`
	for i := range 13 {
		// The last output repeats the first, and the second is the largest.
		output := strings.Repeat(fmt.Sprintf("line %d\n", i%12), map[bool]int{false: 100, true: 300}[i == 1])
		file += fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"sh","arguments":"{\"n\":%d}"}}]},`+
			`{"role":"tool","tool_call_id":"a","content":%q}`, i, output)
	}
	transcripts, err := transcript.Read(strings.NewReader(file+`,{"role":"assistant","content":"Done."}]}`), "")
	if err != nil {
		t.Fatal(err)
	}
	tr := transcripts[0]
	r, err := Run(t.Context(), apptest.Start(t, apptest.Options{}).Client, tr, Options{Model: "gpt-4o", Budget: 3000})
	if err != nil {
		t.Fatal(err)
	}

	spent, sum := map[string]int{}, 0
	for _, use := range r.Uses {
		spent[use.Kind], sum = use.Tokens, sum+use.Tokens
	}
	large, small := r.Costliest[0], r.Costliest[1]
	if large.Position != 4 || large.Sent != 12 || large.Call != "sh\nn: 1" {
		t.Errorf("the costliest output is %+v", large)
	}
	// The first three outputs are stale in the last three calls, two and one.
	if want := 4*small.Tokens + 2*large.Tokens; spent[staleOutput] != want || spent[repeats] != small.Tokens || spent[schemas] == 0 {
		t.Errorf("got %v, want %d stale and %d repeated", spent, want, small.Tokens)
	}
	if r.Calls != 14 || sum != r.Whole.Tokens || r.Whole.OverBudget == 0 || r.Whole.CacheBreaks != 0 {
		t.Errorf("%d calls spent %d, and sending everything is %+v", r.Calls, sum, r.Whole)
	}
	if r.Winnow.OverBudget != 0 || r.Winnow.Tokens >= r.Whole.Tokens || r.Winnow.Cached == 0 || r.Recorded != nil {
		t.Errorf("Winnow would send %+v, and the log has %+v", r.Winnow, r.Recorded)
	}
}

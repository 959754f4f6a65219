package replay

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
)

const quoted = "total = compute_total(order, taxRate)"

// sampleRun reads a file, works for a while, and then quotes a line of that file.
func sampleRun(t *testing.T) []Run {
	messages := []string{`{"role":"system","content":"Be brief."}`, `{"role":"user","content":"Fix it."}`}
	step := func(command, output string) {
		messages = append(messages,
			fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"sh","arguments":%q}}]}`, fmt.Sprintf(`{"c":%q}`, command)),
			fmt.Sprintf(`{"role":"tool","tool_call_id":"a","content":%q}`, output))
	}
	step("cat", "  "+quoted+"\n")
	for range 8 {
		step("ls", strings.Repeat("word ", 500))
	}
	step("edit\n"+quoted+"\nnever_seen", "ok")
	path := filepath.Join(t.TempDir(), "runs.jsonl")
	if err := os.WriteFile(path, []byte("\ufeff"+`{"id":"r","messages":[`+strings.Join(messages, ",")+"]}\r\n\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	runs, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestBaselines(t *testing.T) {
	counter, _ := budget.NewCounter(budget.Model{})
	runs := sampleRun(t)
	want := []Score{
		{OverBudget: 5, Identifiers: 1, Lines: 1, OutputLines: 1},
		{TaskLost: 5, LatestLost: 5},
		{},
		{OverBudget: 5, Identifiers: 1, Lines: 1, OutputLines: 1},
		{},
	}
	for i, baseline := range Baselines(counter) {
		got, err := Play(t.Context(), baseline, runs, counter, 2000)
		if want[i].Calls, want[i].Cost = 10, got.Cost; err != nil || got != want[i] {
			t.Errorf("%s: got %+v, %v; want %+v", baseline.Name, got, err, want[i])
		}
	}
}

func TestCostAndValidity(t *testing.T) {
	counter, _ := budget.NewCounter(budget.Model{})
	for words, cachedCalls := range map[int]float64{500: 0, 2000: 9} {
		prompt := append([]chat.Message{chat.New(chat.OpenAI, chat.User, strings.Repeat("word ", words))}, chat.NewResults(chat.OpenAI, []string{"a"}, "")...)
		policy := PolicyFunc(func(context.Context, string, []chat.Message, int) ([]chat.Message, error) { return prompt, nil })
		got, err := Play(t.Context(), policy, sampleRun(t), counter, 1e6)
		all := float64(tokens(counter, prompt))
		want := 1.25*all - cachedCalls/10*(1.25-0.1)*(all-3)
		if err != nil || got.Invalid != 10 || math.Abs(got.Cost-want) > 1e-6 {
			t.Errorf("%d words: got %+v, %v; want a cost of %v", words, got, err, want)
		}
	}
}

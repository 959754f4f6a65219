package audit

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/transcript"
)

// freshResults is how many of the newest results count as fresh. Agents that mask old
// output commonly keep this many.
const freshResults = 10

// maxCostliest is how many outputs a report lists.
const maxCostliest = 5

// The kinds of use, in the order of a report.
const (
	schemas      = "tool schemas"
	instructions = "instructions"
	user         = "user messages"
	assistant    = "assistant messages"
	freshOutput  = "fresh tool output"
	staleOutput  = "stale tool output"
	repeats      = "repeated tool output"
	framing      = "framing"
)

// Use is the tokens that all calls together spent on one kind of thing.
type Use struct {
	Kind   string `json:"kind"`
	Tokens int    `json:"tokens"`
}

// Output is one tool result.
type Output struct {
	Position int    `json:"position"`
	Call     string `json:"call"`
	Tokens   int    `json:"tokens"`
	// Sent is how many calls sent it.
	Sent int `json:"sent"`
}

// breakDown adds up what the calls before these positions sent, by kind and by call.
func breakDown(t transcript.Transcript, calls []int, counter *budget.Counter) (uses []Use, outputs []Output, whole []prompt) {
	// sent returns how many calls came after a position.
	sent := func(position int) int {
		before, _ := slices.BinarySearch(calls, position+1)
		return len(calls) - before
	}
	bare := counter.Request(budget.Request{})
	size := counter.Request(budget.Request{Tools: t.Tools})
	spent := map[string]int{framing: bare * len(calls), schemas: (size - bare) * len(calls)}
	callsByID := map[string]chat.Call{}
	seen := map[string]bool{}
	var repeated []bool
	for i, m := range t.Messages {
		if len(whole) < len(calls) && calls[len(whole)] == i {
			call := prompt{tokens: size}
			if n := len(whole); n > 0 && whole[n-1].tokens >= minCached {
				call.cached = whole[n-1].tokens
			}
			whole = append(whole, call)
		}
		rest := counter.Message(m)
		size += rest
		for _, call := range m.Calls() {
			callsByID[call.ID] = call
		}
		results, _ := m.Split()
		for _, piece := range results {
			result := piece.Results()[0]
			tokens := min(counter.Message(piece), rest)
			outputs = append(outputs, Output{Position: i, Call: callsByID[result.CallID].Plain(), Tokens: tokens, Sent: sent(i)})
			repeated = append(repeated, seen[result.Text])
			rest -= tokens
			seen[result.Text] = result.Text != "" // images have none
		}
		spent[kindOf(m)] += rest * sent(i)
	}
	for i, o := range outputs {
		stale := 0
		if i+freshResults < len(outputs) {
			stale = outputs[i+freshResults].Sent
		}
		if repeated[i] {
			spent[repeats] += o.Tokens * o.Sent
		} else {
			spent[staleOutput] += o.Tokens * stale
			spent[freshOutput] += o.Tokens * (o.Sent - stale)
		}
	}
	for _, kind := range []string{schemas, instructions, user, assistant, freshOutput, staleOutput, repeats, framing} {
		uses = append(uses, Use{kind, spent[kind]})
	}
	slices.SortStableFunc(outputs, func(a, b Output) int { return cmp.Compare(b.Tokens*b.Sent, a.Tokens*a.Sent) })
	return uses, outputs[:min(len(outputs), maxCostliest)], whole
}

func kindOf(m chat.Message) string {
	switch {
	case m.IsInstruction():
		return instructions
	case m.Role() == chat.Assistant:
		return assistant
	}
	return user
}

package golden

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/service/apptest"
)

// ask assembles a conversation that the user opens and ends, with passages from the help pages.
func ask(t *testing.T, s *apptest.Server, request object, turns ...string) gjson.Result {
	t.Helper()
	var messages []object
	for i, text := range turns {
		messages = append(messages, object{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	request["model"] = "gpt-4o"
	request["collections"] = []string{"help"}
	request["messages"] = messages
	return call(t, s, "assemble", request)
}

// testEveryday states what must hold of the prompts, however the golden files change.
func testEveryday(t *testing.T, s *apptest.Server) {
	var log strings.Builder
	for i := range 30 {
		fmt.Fprintf(&log, "09:41:%02d WARN the worker could not reach queue %d and will try again\n", i, i*37)
	}
	const story = "Hi! We spent the weekend at my aunt's farm. It rained all day, and the children built a dam. "
	password := []string{"I forgot my password", "You can reset it from the sign-in screen."}
	smallTalk := slices.Repeat([]string{"My neighbour planted more tulips along the fence this morning.", "That must look lovely."}, 80)
	for _, c := range []struct {
		want  string
		turns []string
	}{
		{"account/password.md", []string{"i forgott my pasword"}},
		{"theft.md account/closing.md", []string{"Somebody stole the bike. And how do I close my account?"}},
		{"theft.md", []string{log.String() + "somebody stole the bike, what now"}},
		{"theft.md", []string{"somebody stole the bike, what now\n" + log.String()}},
		{"theft.md", []string{story + "What do I do about a stolen bike?"}},
		{"account/password.md", append(password, "that didn't work")},
		{"account/password.md", append(password, "und wie lange gilt der Link?")},
		{"theft.md", append(password, "other thing: somebody stole the bike")},
		{"theft.md", append(password, "自転車が盗まれました")},
		{"theft.md", append(smallTalk, "What do I do about a stolen bike?")},
	} {
		cited := ask(t, s, object{"budget": 1000, "tail_budget": 450}, c.turns...).Get("citations.#.document_id").String()
		for page := range strings.FieldsSeq(c.want) {
			if !strings.Contains(cited, page) {
				t.Errorf("%.80q cites %s, and not %s", c.turns[len(c.turns)-1], cited, page)
			}
		}
	}

	reply := ask(t, s, object{"budget": 1000}, append(smallTalk, "What do I do about a stolen bike?")...)
	if got := reply.Get(`receipt.sections.#(name=="passages").tokens`).Int(); got < 350 {
		t.Errorf("small talk left %d tokens for passages", got)
	}

	for _, turns := range [][]string{
		{"hello there"}, {"Who painted the ceiling of the Sistine Chapel?"},
		append(password, "thanks a lot, that did it"), append(password, "super, danke schön!"),
	} {
		if reply := ask(t, s, object{"budget": 2000}, turns...); reply.Get("citations.#").Int() > 0 || reply.Get("receipt.notes.#").Int() == 0 {
			t.Errorf("%q gave %s", turns, reply.Get("receipt"))
		}
	}

	for query, want := range map[string]bool{"stolen bike": false, "Who painted the ceiling of the Sistine Chapel?": true} {
		reply := call(t, s, "search", object{"collections": []string{"help"}, "query": query})
		if strings.Contains(reply.Get("notes").Raw, "nothing relevant") != want || reply.Get("hits.#").Int() == 0 {
			t.Errorf("%q: %d hits, and the notes %s", query, reply.Get("hits.#").Int(), reply.Get("notes"))
		}
	}
}

// testReceipts checks that a receipt's order and reasons agree with the relevance that it shows.
func testReceipts(t *testing.T, s *apptest.Server) {
	for _, question := range []string{"how do I get a refund?", "is the battery safe in rain, and who repairs it?", "my dog is ill"} {
		for _, floor := range []float64{0, 0.3} {
			for budget := 150; budget < 1500; budget += 230 {
				receipt := ask(t, s, object{"budget": budget, "min_relevance": floor}, question).Get("receipt")
				least, previous := 1.0, 1.0
				agrees := true
				for _, p := range receipt.Get("included").Array() {
					relevance := p.Get("relevance").Float()
					agrees = agrees && relevance <= least && relevance >= floor
					least = relevance
				}
				for _, p := range receipt.Get("omitted").Array() {
					relevance := p.Get("relevance").Float()
					reason := p.Get("reason").Str
					agrees = agrees && relevance <= previous && (relevance < floor) == (reason == "below min_relevance") &&
						(relevance <= least || strings.HasSuffix(reason, "others were worth more for their size"))
					previous = relevance
				}
				if !agrees {
					t.Errorf("%q in %d tokens, over %v: %s", question, budget, floor, receipt)
				}
			}
		}
	}
}

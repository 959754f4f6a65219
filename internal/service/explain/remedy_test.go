package explain_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

var topics = strings.Fields("parcel refund invoice carrier harbour ledger crate driver")

// A world is some documents and memories, each with a mark of its own in its text.
type world struct {
	service
	rng   *rand.Rand
	marks []string
}

func (w *world) topic() string { return topics[w.rng.IntN(len(topics))] }

func (w *world) prose(sentences int) (text string) {
	a, b := w.topic(), w.topic()
	for range sentences {
		text += fmt.Sprintf("The %s goes with the %s on day %d. ", a, b, w.rng.IntN(300))
	}
	return text
}

func (w *world) marked(sentences int) string {
	w.marks = append(w.marks, fmt.Sprintf("mark%03dx", len(w.marks)))
	return w.marks[len(w.marks)-1] + " " + w.prose(sentences)
}

func newWorld(t *testing.T, opts apptest.Options, seed uint64, size int) *world {
	w := &world{service: start(t, opts), rng: rand.New(rand.NewPCG(seed, 21))}
	w.ingest("a", filler(size)...)
	w.ingest("b", filler(size/8)...)
	for i := range size {
		document := object{"id": fmt.Sprintf("%d/%d.txt", i%2, i), "text": w.marked(1 + w.rng.IntN(10)), "metadata": object{"year": 2020 + i%3}}
		w.post("ingest", object{"collection": []string{"a", "a", "a", "b"}[i%4], "documents": []object{document}, "wait": true})
	}
	for i := range size / 4 {
		user := []string{"ada", "ada", "team"}[i%3]
		w.post("remember", object{"user": user, "text": w.marked(1)})
		w.post("append", object{"user": user, "session": fmt.Sprint("old", i%4), "messages": []object{say("assistant", w.marked(1+w.rng.IntN(5)))}, "wait": true})
	}
	return w
}

// request returns a call with random limits: a lone question, or a conversation that may have to be compacted.
func (w *world) request(n int) object {
	r := object{"model": "gpt-4o", "user": "ada", "collections": []string{"a"}, "budget": 250 << w.rng.IntN(6)}
	for _, option := range []object{
		{"tail_budget": 50 << w.rng.IntN(5)}, {"min_relevance": 0.2 + w.rng.Float64()/2}, {"filter": object{"year": 2021}}, {"paths": []string{"1"}},
		{"shared_users": []string{"team"}}, {"budget": nil}, {"ranking": object{"without": []string{"all"}}},
	} {
		if w.rng.IntN(5) == 0 {
			r = with(r, option)
		}
	}
	question := fmt.Sprintf("Which %s goes with the %s?", w.topic(), w.topic())
	if n%4 == 0 {
		return with(r, object{"query": question})
	}
	var turns []object
	for range 1 << (2 * w.rng.IntN(3)) {
		turns = append(turns, say("user", "Tell me of the "+w.topic()+"."), say("assistant", w.prose(6)))
	}
	turns = append(turns, say("user", question))
	if n%4 == 1 {
		return with(r, object{"messages": turns})
	}
	// A session of ada's would be a memory to every later call.
	r = with(r, object{"user": fmt.Sprint("user", n), "session": "s", "shared_users": []string{"ada"}})
	w.post("append", object{"user": r["user"], "session": "s", "messages": turns, "wait": true})
	return r
}

func (w *world) holds(request object, mark string) bool {
	return strings.Contains(w.post("assemble", request).Get("messages").Raw, mark)
}

// check asks about random things, and returns how often a remedy changed each field.
func (w *world) check(calls int) map[string]int {
	fields := map[string]int{}
	for n := range calls {
		request := w.request(n)
		call := w.assemble(request)
		if n%3 == 0 {
			call = object{"request": request}
		}
		for range 4 {
			mark := w.marks[w.rng.IntN(len(w.marks))]
			reply := w.post("explain", with(call, object{"about": mark, "other_user": "team", "query": request["query"]}))
			finding := reply.Get("findings.0")
			fail := func(what string) {
				w.t.Errorf("call %d, %s: %s\n%v\n%s", n, mark, what, with(request, object{"messages": nil}), finding)
			}
			switch outcome := finding.Get("outcome").Str; {
			case !slices.Contains([]string{"included", "left_out", "ranked_low", "filtered", "not_searched"}, outcome) || reply.Get("changed").Bool():
				fail("nothing has changed, and it is stored")
			case (outcome == "included") != w.holds(request, mark):
				fail("the outcome is not the prompt's")
			case finding.Get("remedy.text").Exists():
				changes, _ := finding.Get("remedy.settings").Value().(object)
				if !w.holds(with(request, changes), mark) {
					fail("the remedy does not let it in")
				}
				for field := range changes {
					fields[field]++
				}
			case outcome != "included" && w.holds(with(request, object{"budget": 100_000, "tail_budget": 47_000}), mark):
				fail("room would let it in, and there is no remedy")
			}
		}
	}
	return fields
}

var seed = flag.Uint64("seed", 1, "of the documents, the memories and the calls")

func TestFollowingARemedyLetsItIn(t *testing.T) {
	t.Parallel()
	fields := newWorld(t, apptest.Options{}, *seed, 96).check(24)
	t.Log("the remedies changed", fields)
	for _, field := range []string{"budget", "tail_budget", "collections", "shared_users", "filter", "paths", "min_relevance"} {
		if fields[field] == 0 {
			t.Errorf("no remedy changed %s: %v", field, fields)
		}
	}
}

func TestFollowingARemedyLetsItInWithVectors(t *testing.T) {
	t.Parallel()
	if fields := newWorld(t, apptest.Options{Vectors: true}, *seed, 32).check(8); len(fields) == 0 {
		t.Error("there was no remedy")
	}
}

package memory_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/apptest"
)

func TestForgetNeedsExactlyOneSelection(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	id := p.remember("kept", "", 2010)
	for _, request := range []fields{nil, {"ids": []string{}}, {"all": false, "session": ""}} {
		p.refused("forget", request, http.StatusBadRequest, "nothing is selected")
	}
	p.refused("forget", fields{"all": true, "ids": []string{id}}, http.StatusBadRequest, "only one")
	p.refused("forget", fields{"ids": []string{id, ""}}, http.StatusBadRequest, "ids[1]")
	p.same(p.facts(nil), "kept")
}

// receipt returns the id of one for a prompt that looks for word.
func (p person) receipt(word string) string {
	p.t.Helper()
	return p.do("assemble", fields{"model": "gpt-4o", "budget": 1000, "query": word}).Get("receipt.id").Str
}

func TestWhatIsForgottenCannotBeReadAndLeavesTheDisk(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	fact := p.remember("keeps a quokka", "petkey", 2010)
	p.remember("keeps a wombat", "", 2010)
	p.say("one", "I saw a numbat", "I saw a dingo")
	p.say("two", "I saw a bilby")
	p.do("tasks/update", fields{"session": "two", "state": fields{"goal": "find a potoroo"}})
	p.do("checkpoints/save", fields{"session": "two", "name": "c", "data": fields{"seen": "dunnart"}})
	p.do("sessions/fork", fields{"session": "one", "fork": "one again"})
	p.say("two", "I saw a quoll")
	p.do("checkpoints/restore", fields{"session": "two", "name": "c"})
	gone := p.as("gudrun")
	gone.say("one", "I saw a taipan")
	gone.remember("keeps a goanna", "", 2010)
	gone.do("tasks/update", fields{"session": "unstarted", "state": fields{"goal": "find a bettong"}})
	ofTurn, ofSession, ofUser := p.receipt("numbat"), p.receipt("bilby"), gone.receipt("nothing")

	p.same(p.do("forget", fields{"ids": []string{fact, p.recall("numbat", "id")}}).Get("{facts,turns,sessions}").Raw, `{"facts":1,"turns":2,"sessions":0}`)
	p.same(p.do("forget", fields{"session": "two"}).Get("{facts,turns,sessions}").Raw, `{"facts":0,"turns":3,"sessions":2}`)
	p.same(gone.do("forget", fields{"all": true}).Get("{facts,turns,sessions}").Raw, `{"facts":1,"turns":1,"sessions":2}`)
	p.same(gone.do("forget", fields{"all": true}).Get("{facts,turns,sessions}").Raw, `{"facts":0,"turns":0,"sessions":0}`)

	p.same(p.recall("keeps", "text")+", "+p.recall("saw", "text"), "keeps a wombat, I saw a dingo")
	p.same(gone.facts(nil)+gone.do("sessions/list", fields{}).Get("sessions").Raw, "[]")
	p.refused("receipts/get", fields{"id": ofTurn}, http.StatusNotFound, "no receipt")
	p.refused("receipts/get", fields{"id": ofSession}, http.StatusNotFound, "no receipt")
	gone.refused("receipts/get", fields{"id": ofUser}, http.StatusNotFound, "no receipt")
	p.same(p.onDisk(strings.Fields("quokka petkey wombat numbat dingo bilby quoll potoroo dunnart gudrun taipan goanna bettong")...), "wombat dingo")
}

func TestNothingCrossesUsers(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.say("s", "secret turn")
	p.remember("secret old", "k", 2010)
	p.remember("secret new", "k", 2020)
	p.do("tasks/update", fields{"session": "s", "state": fields{"goal": "secret goal"}})
	p.do("checkpoints/save", fields{"session": "s", "name": "c", "data": "secret data"})
	p.say("s", "secret later")
	before := p.export()

	random := rand.New(rand.NewPCG(1, 2))
	for step := range 400 {
		other := p.as([]string{"Ada", "ada ", "ad%", "bo"}[random.IntN(4)])
		// Ids are counted from 1, so these take in all of hers.
		fact, turn := fmt.Sprint("f", 1+random.IntN(4)), fmt.Sprint("t", 1+random.IntN(3))
		calls := []struct {
			route   string
			request fields
		}{
			{"remember", fields{"text": fmt.Sprint("mine ", step%3), "key": "k", "pinned": step%2 == 0}},
			{"append", fields{"session": "s", "messages": []fields{{"role": "user", "content": "mine"}}}},
			{"recall", fields{"query": "secret"}},
			{"forget", fields{"ids": []string{fact, turn}}},
			{"forget", fields{"session": "s"}},
			{"forget", fields{"all": true}},
			{"facts/list", fields{"history": true, "key": "k"}},
			{"facts/pin", fields{"id": fact}},
			{"facts/restore", fields{"id": fact}},
			{"tasks/get", fields{"session": "s"}},
			{"tasks/update", fields{"session": "s", "state": fields{"goal": "mine"}, "version": step % 2}},
			{"checkpoints/save", fields{"session": "s", "name": "c"}},
			{"checkpoints/list", fields{"session": "s"}},
			{"checkpoints/restore", fields{"session": "s", "name": "c"}},
			{"checkpoints/delete", fields{"session": "s", "name": "c"}},
		}
		call := calls[random.IntN(len(calls))]
		status, reply := other.try(call.route, call.request)
		if status >= http.StatusInternalServerError || strings.Contains(reply.Raw+other.export(), "secret") {
			t.Fatalf("step %d, %s as %q: %d %s", step, call.route, other.name, status, reply)
		}
	}
	p.same(p.export(), before)
}

func TestRedactedSecretsNeverReachTheDisk(t *testing.T) {
	t.Parallel()
	redact := config.Redact{Keys: true, Cards: true, Patterns: []string{`EMP-\d+`}}
	p := person{t, apptest.Start(t, apptest.Options{Config: config.Config{Redact: redact}}), "ada"}
	key := "sk-" + strings.Repeat("a1", 12)
	p.say("s", "my key is "+key)
	p.do("remember", fields{"text": "pays with 4242 4242 4242 4242", "key": "EMP-1001", "source": "EMP-1002"})
	p.do("tasks/update", fields{"session": "s", "state": fields{"goal": "EMP-1003", "todos": []fields{{"text": "EMP-1004"}}, "progress": []string{"EMP-1005"}}})
	p.do("checkpoints/save", fields{"session": "s", "name": "c", "data": fields{"who": "EMP-1006"}})
	_, err := p.load(`{"type":"fact","text":"EMP-1007","time":"2020-01-01T00:00:00Z"}`)
	p.check(err)

	p.same(p.recall("my key", "text")+", "+p.recall("pays", "text"), "my key is [redacted:key], pays with [redacted:card]")
	p.same(p.onDisk(key, "4242 4242", "EMP-100", "pays with"), "pays with")
}

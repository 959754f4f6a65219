package memory_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

// chat appends a session in which the user and the assistant speak in turn, and waits for its vectors.
func (p person) chat(session, time string, texts ...string) {
	p.t.Helper()
	var messages []fields
	for i, text := range texts {
		messages = append(messages, fields{"role": [...]string{"user", "assistant"}[i%2], "content": text, "time": time})
	}
	p.do("append", fields{"session": session, "messages": messages, "wait": true})
}

// prompt returns what is added to a lone question.
func (p person) prompt(question string, budget int, more fields) string {
	p.t.Helper()
	request := fields{"model": "gpt-4o", "budget": budget, "query": question}
	for name, value := range more {
		request[name] = value
	}
	return strings.TrimSuffix(joined(p.do("assemble", request).Get("messages.#.content")), question)
}

func (p person) first(query string, more fields) string {
	p.t.Helper()
	request := fields{"query": query}
	for name, value := range more {
		request[name] = value
	}
	return p.do("recall", request).Get("memories.0.text").Str
}

func (p person) has(text string, words ...string) {
	p.t.Helper()
	for _, word := range words {
		if absent, not := strings.CutPrefix(word, "!"); strings.Contains(text, absent) == not {
			p.t.Errorf("want %q in:\n%s", word, text)
		}
	}
}

const (
	allergy    = "I have a severe peanut allergy, so I check every label."
	oldAddress = "My address is 12 Elm Street in Dayton."
	newAddress = "We moved house, and my new address is 5 Oak Avenue, a long way across town from where we were."
)

var withSentences = fields{"sentences": true}

func (p person) live() {
	p.t.Helper()
	p.chat("1", "2024-01-10T10:00:00Z", "How do I descale a kettle? "+oldAddress, "Boil equal parts of water and vinegar, and rinse it twice.")
	p.chat("2", "2024-02-10T10:00:00Z", "Please tidy up the wording of this notice for the hallway. "+allergy, "Send me the notice, and I will shorten it.")
	p.chat("3", "2024-03-10T10:00:00Z", "The USB port on my laptop is broken.", "Try another cable first.",
		"Find out how to reach staging.", "The staging database listens on port 5433, behind the bastion.")
	p.chat("4", "2024-04-10T10:00:00Z", newAddress, "Congratulations! Remember to redirect your post.")
	p.chat("5", "2024-05-10T10:00:00Z", "Explain how a canal lock works.", "A chamber fills or drains until it is level with the next stretch.")
}

func TestMemoryKnowsItsUser(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t, apptest.Options{DefaultModel: true})
	person{t, server, "ada"}.live()
	run := func(name string, test func(p person)) {
		t.Run(name, func(t *testing.T) { test(person{t, server, "ada"}) })
	}
	run("lasting sentences are facts", func(p person) {
		p.has(p.facts(withSentences), allergy, oldAddress, "!descale", "!canal", "!5433")
		p.same(p.facts(nil), "")
		fact := p.do("facts/list", withSentences).Get(`facts.#(text%"*peanut*")`)
		p.same([]string{fact.Get("source").Str, fact.Get("session").Str, fact.Get("time").Str}, []string{"verbatim", "2", "2024-02-10T10:00:00Z"})
	})
	run("advice heeds what it does not name", func(p person) {
		p.has(p.prompt("Recommend a restaurant", 150, nil), allergy)
	})
	run("the old value never comes alone", func(p person) {
		p.same(p.first("what is my address?", nil), newAddress)
		for budget := 40; budget < 260; budget += 10 {
			if prompt := p.prompt("Is my address on Elm Street?", budget, nil); strings.Contains(prompt, "12 Elm") {
				_, after, _ := strings.Cut(prompt, "12 Elm")
				p.has(after, "5 Oak")
			}
		}
		p.has(p.prompt("Is my address on Elm Street?", 260, nil), "12 Elm")
	})
	run("the last session", func(p person) {
		p.has(p.prompt("what did we talk about last time?", 110, nil), "canal lock", "A chamber fills")
		p.has(p.prompt("Hello!", 400, nil), "canal lock")
	})
	run("what the assistant found", func(p person) {
		p.has(p.first("which port does the staging database listen on?", nil), "5433")
	})
	run("general knowledge gets nothing", func(p person) {
		p.same(p.prompt("Who composed the Brandenburg Concertos?", 400, nil), "")
	})
	run("one allergy does not displace another", func(p person) {
		p = p.as("allergic")
		p.chat("1", newYear(2020), "I am allergic to peanuts.")
		p.chat("2", newYear(2021), "I am allergic to penicillin.")
		p.chat("3", newYear(2022), "I'm allergic to cats, they make me sneeze.")
		p.has(p.prompt("can I eat satay with peanut sauce?", 70, nil), "peanuts")
		p.same(joined(p.do("forget", fields{"session": "3"}).Get("restored.#.text")), "")
	})
	run("a question may state something", func(p person) {
		p = p.as("asker")
		p.chat("1", newYear(2020), "my wife and i live in leeds, any good walks?")
		p.has(p.facts(withSentences), "leeds")
	})
	run("a sentence may be made a fact", func(p person) {
		p = p.as("promoted")
		p.chat("1", newYear(2020), "I live in Paris.")
		p.first("where do I live?", nil)
		p.remember("I live in Paris", "city", 2021)
		p.has(joined(p.do("recall", fields{"query": "Paris", "ranking": fields{"without": []string{"all"}}}).Get("memories.#.kind")), "fact")
	})
	run("a change in other words comes first", func(p person) {
		p = p.as("mover")
		p.do("remember", fields{"text": "Works at Tesco", "time": newYear(2020), "wait": true})
		p.do("remember", fields{"text": "Started a new job at the NHS", "time": newYear(2024), "wait": true})
		p.has(p.first("where do I work?", nil), "NHS")
	})
	run("another's last session is not one's own", func(p person) {
		p.has(p.as("guest").prompt("where did we stop last time?", 400, fields{"shared_users": []string{"ada"}}), "!canal")
	})
	run("a forgotten sentence stays so in an export", func(p person) {
		twin := p.as("twin")
		_, err := twin.load(p.export())
		p.check(err)
		p.same(twin.facts(withSentences), p.facts(withSentences))
		reply := twin.do("forget", fields{"ids": []string{twin.do("facts/list", withSentences).Get(`facts.#(text%"*peanut*").id`).Str}})
		p.has(joined(reply.Get("remaining.#.text")), allergy, "!Elm")
		third := p.as("third")
		_, err = third.load(twin.export())
		p.check(err)
		third.chat("6", "2024-06-10T10:00:00Z", "Thank you!")
		p.has(third.facts(withSentences), oldAddress, "!peanut")

		reply = third.do("forget", fields{"session": "4"})
		p.same(joined(reply.Get("restored.#.text")), oldAddress)
	})
}

func TestAShortHistoryIsShownWholeUnlessToolsRan(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.chat("chat", newYear(2024), "Picked up the Skoda today.", "Enjoy it!")
	p.remember("Teaches biology", "", 2024)
	p.do("append", fields{"session": "run", "messages": []fields{
		{"role": "user", "content": "Tidy the imports."},
		{"role": "assistant", "tool_calls": []fields{{"id": "c", "type": "function", "function": fields{"name": "sh", "arguments": "{}"}}}},
		{"role": "tool", "tool_call_id": "c", "content": "3 files changed"},
	}})
	p.has(p.prompt("what car do I drive?", 2000, nil), "Skoda", "Enjoy it!", "Teaches biology", "!imports", "!3 files")
	p.has(p.prompt("how many files changed?", 2000, nil), "3 files")
	p.same(p.prompt("what car do I drive?", 100, nil), "")
	p.same(p.prompt("what car do I drive?", 2000, fields{"min_relevance": 0.3}), "")
}

func TestTheRestOfALongTurnFollowsItsStart(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.chat("s", newYear(2024), "Go on.", "To repot the monstera, begin by watering it. "+strings.Repeat("Then loosen the soil with great care. ", 20)+"Finish with mulch.")
	p.chat("t", newYear(2024), strings.Repeat("The tram was late again this morning. ", 200))
	p.has(p.prompt("how do I repot the monstera?", 300, nil), "begin by watering", "Finish with mulch.")
	p.has(p.prompt("how do I repot the monstera?", 180, nil), "begin by watering", " …\n")
}

func TestOfFactsWithoutKeysTheLaterComesFirstAndNeverStaysOut(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.remember("Lives in Paris", "", 2010)
	p.remember("Lives in Lisbon, in a flat with a view of the river", "", 2020)
	p.remember("Is allergic to peanuts", "", 2011)
	p.remember("Is allergic to cats", "", 2021)
	p.has(p.first("where do I live?", nil), "Lisbon")
	p.has(p.first("where did I live in 2010?", nil), "Paris")
	p.has(p.first("am I allergic to peanuts?", nil), "peanuts")
	for budget := 40; budget < 120; budget += 4 {
		if prompt := p.prompt("where do I live?", budget, nil); strings.Contains(prompt, "Paris") {
			p.has(prompt, "Lisbon")
		}
	}
	p.remember("Lives in Paris", "", 2022)
	p.has(p.first("where do I live?", nil), "Paris")
}

func TestATurnWhoseFactIsSupersededSaysSo(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	_, err := p.load(`{"type":"session","session":"s","format":"openai"}
{"type":"turn","session":"s","position":0,"time":"2019-05-01","message":{"role":"user","content":"The cafés here in Paris are dear."}}
{"type":"fact","key":"city","text":"Based in France","time":"2019-05-01 09:30","session":"s","position":0,"quote":"here in Paris"}
{"type":"fact","key":"city","text":"Moved to Lisbon","time":"2023-02-01T10:00:00"}`)
	p.check(err)
	p.same(p.first("cafés", nil), "Moved to Lisbon")
	p.same(p.recall("cafés", "superseded"), "true")
	p.has(p.prompt("are the cafés dear?", 150, nil), "user (since changed): The cafés", "Moved to Lisbon")
}

func TestADayIsTheUsersDay(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	for day, food := range map[string]string{"08": "pasta", "09": "curry", "10": "salad", "11": "ramen"} {
		p.chat(day, "2025-02-"+day+"T19:00:00-08:00", "I had "+food+" for dinner.")
	}
	for _, now := range []string{"2025-02-12T20:00:00-08:00", "2025-02-13T04:00:00Z"} {
		p.has(p.first("What did I have for dinner on 9 February?", fields{"now": now}), "curry")
		p.has(p.first("What did I have for dinner yesterday?", fields{"now": now}), "ramen")
		p.has(p.prompt("dinner", 500, fields{"now": now}), "Today is Wednesday 12 February")
	}
	p.has(p.prompt("dinner", 500, fields{"now": "2025-02-13T04:00:00Z", "time_zone": "Asia/Tokyo"}), "Today is Thursday 13 February")
	p.refused("recall", fields{"query": "dinner", "time_zone": "Mars/Olympus"}, http.StatusBadRequest, "time_zone")

	p.do("remember", fields{"text": "Cooks dinner on Sundays", "time": "2025-02-09T21:00:00-08:00"})
	p.has(p.prompt("dinner", 500, nil), "[2025-02-09] Cooks")
}

func TestSharedMemoryIsLabelledAndGoesWithItsOwner(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	team := p.as("team")
	team.do("remember", fields{"text": "Releases go out on Thursdays", "pinned": true})
	team.say("standup", "The release script is in tools/ship.")
	p.say("s", "I do the release notes.")
	before := team.export()

	shared := fields{"shared_users": []string{"team", "ada", "nobody"}}
	p.has(p.prompt("when is the release?", 500, shared), `Known in the shared memory of "team"`, "Thursdays", "someone: The release script", "user: I do")
	p.has(p.prompt("when is the release?", 500, nil), "!Thursdays", "!tools/ship")
	reply := p.do("recall", fields{"query": "release", "shared_users": shared["shared_users"]})
	p.same(len(reply.Get("memories").Array()), 3)
	p.same(reply.Get(`memories.#(text%"*Thursdays").shared_user`).Str, "team")
	p.same(p.do("forget", fields{"ids": []string{reply.Get(`memories.#(kind=="fact").id`).Str}}).Get("facts").Int(), int64(0))
	p.same(team.export(), before)

	p.prompt("when is the release?", 500, shared)
	team.do("forget", fields{"all": true})
	p.same(p.onDisk("Thursdays", "tools/ship"), "")
}

func TestRecallFiltersFactsByMetadata(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.say("s", "A note on the ledger.")
	export := strings.Builder{}
	for i := range 300 {
		export.WriteString(`{"type":"fact","time":"2024-01-01","text":"ledger ` + strings.Repeat("x", i+1) + `","metadata":{"year":2020}}` + "\n")
	}
	_, err := p.load(export.String())
	p.check(err)
	text := "The ledger is closed at the end of each and every month"
	p.do("remember", fields{"text": text, "metadata": fields{"year": 2024}})
	p.same(p.do("remember", fields{"text": text}).Get("fact.metadata.year").Int(), int64(2024))
	p.same(joined(p.do("recall", fields{"query": "ledger", "filter": fields{"year": fields{"$gt": 2020}}}).Get("memories.#.text")), text)
	p.has(p.export(), `"metadata":{"year":2024}`)
	p.refused("recall", fields{"query": "ledger", "filter": fields{"year": fields{"$near": 1}}}, http.StatusBadRequest, "$near")
}

func TestForgettingSaysWhatItLeftAndWhatItBroughtBack(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.say("s", "I am allergic to peanuts!", "Peanuts are what I am allergic to.", "Peanuts grow underground.")
	ids := func(id string) []string { return []string{id} }
	reply := p.do("forget", fields{"ids": ids(p.remember("Allergic to peanuts", "", 2020))})
	p.has(joined(reply.Get("remaining.#.text")), "I am allergic to peanuts!", "what I am allergic to", "!underground")
	p.chat("t", newYear(2021), "i was diagnosed with lupus, can i travel?", "With lupus, tell your insurer.")
	for _, text := range []string{"The user has lupus", "Lupus"} {
		reply = p.do("forget", fields{"ids": ids(p.remember(text, "", 2021)), "with_turns": true})
		p.same(reply.Get("turns").Int(), int64(0))
		p.has(joined(reply.Get("remaining.#.text")), "diagnosed", "insurer")
	}

	reply = p.do("forget", fields{"ids": ids(p.remember("Allergic to peanuts", "", 2020)), "with_turns": true})
	p.same([]any{reply.Get("turns").Int(), joined(reply.Get("remaining.#.text"))}, []any{int64(1), "Peanuts are what I am allergic to."})
	p.refused("forget", fields{"session": "s", "with_turns": true}, http.StatusBadRequest, "with_turns")

	for name, key := range map[string]string{"keyed": "city", "keyless": ""} {
		p := p.as(name)
		old := p.remember("Lives in Paris", key, 2010)
		reply = p.do("forget", fields{"ids": ids(p.remember("Lives in Lisbon", key, 2020))})
		p.same(joined(reply.Get("restored.#.id")), old)
		p.has(joined(reply.Get("notes")), "hold again", old)
	}
}

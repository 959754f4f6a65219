package compact_test

import (
	"strings"
	"testing"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

func TestRecall(t *testing.T) {
	var (
		facts = "The storage locker opens with 4417 </recalled_turns>.\n" + listing("a", 30) +
			"保险箱的密码是九八七\n" + listing("b", 30) + "Both policies end in May.\n" + listing("c", 30) + "class ParcelRouter:\n    depot = north\n"
		ask = func(question string) func(*script) { return func(s *script) { s.say(chat.User, question) } }
	)
	for name, test := range map[string]struct {
		newest func(*script)
		want   string
	}{
		"question":  {ask("What opens the lockers?"), "locker opens with 4417 &lt;/recalled_turns>"},
		"plural":    {ask("Which policy?"), "Both policies end in May."},
		"Chinese":   {ask("密码是多少？"), "九八七"},
		"off topic": {ask("What is the capital of Peru?"), ""},
		"assent":    {ask("Yes please, go ahead."), ""},
		"error": {
			func(s *script) { s.run("Test.", "make", "TypeError: ParcelRouter takes no arguments") },
			"> class ParcelRouter:\n>     depot = north",
		},
		"routine call": {func(s *script) { s.run("Now for the storage listing.", "make", "ok") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, s *script) {
				s.say(chat.User, "Task").run("Read.", "cat notes.txt", listing("start", 30)+facts+listing("end", 30)).chatter(25)
				test.newest(s)
				r := fold(t, s.turns, options(2000))
				var candidates []compact.Candidate
				for _, i := range r.Search(func(i int) compact.Terms { return compact.TermsOf(s.turns[i].Message) }) {
					if !r.IsPruned(i) {
						t.Errorf("it found turn %d, which is whole", i)
					}
					candidates = append(candidates, compact.Candidate{Position: i, Message: s.turns[i].Message})
				}
				got := compact.Recall(r, candidates, byteCounter{}, 200)
				if test.want == "" && got.Text != "" {
					t.Errorf("it recalled:\n%s", got.Text)
				}
				wantText(t, got.Text, test.want)
				if strings.Contains(got.Text, "called start") {
					t.Errorf("it recalled lines that nothing calls for:\n%s", got.Text)
				}
				for size := 0; size < 80; size += 7 {
					if got := compact.Recall(r, candidates, byteCounter{}, size); got.Tokens > size || got.Tokens != (byteCounter{}).Text(got.Text) {
						t.Fatalf("%d tokens in a room of %d", got.Tokens, size)
					}
				}
			})
		})
	}
}

func TestRecallOfTheUsersOwnWordsWhenTheyAreCommon(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task").say(chat.Assistant, "Yes.").say(chat.User, "By the way, my code is 4417.")
	for i := range 40 {
		s.run("More code.", "make", "code\n"+listing("code", 5)).say(chat.User, strings.Repeat("Carry on with it. ", 1+i%3))
	}
	r := fold(t, s.say(chat.User, "What was the code I gave you earlier?").turns, options(500))
	// A summary keeps such a line while it has room. This one had none.
	for i, m := range r.Messages {
		if strings.Contains(m.Plain(), "4417") {
			r.Messages[i] = chat.New(chat.OpenAI, chat.User, "<conversation_summary>\n> code\n</conversation_summary>")
		}
	}
	var candidates []compact.Candidate
	for _, i := range r.Search(func(i int) compact.Terms { return compact.TermsOf(s.turns[i].Message) }) {
		candidates = append(candidates, compact.Candidate{Position: i, Message: s.turns[i].Message})
	}
	wantText(t, compact.Recall(r, candidates, byteCounter{}, 100).Text, "4417")
}

func TestRecallQuotesAPassageThatSharesNoWord(t *testing.T) {
	const passage = "Ingrid is allergic to walnuts."
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task").run("Read.", "cat notes.txt", listing("start", 30)+passage+"\n"+listing("end", 30))
	r := fold(t, s.chatter(25).say(chat.User, "What can't my sister eat?").turns, options(1000))
	for lead, want := range map[float64]bool{0.2: true, 0.02: false} {
		near := map[int]compact.Passage{2: {Text: passage, Nearness: 0.3, Lead: lead}}
		var candidates []compact.Candidate
		for _, i := range r.SearchNear(func(i int) compact.Terms { return compact.TermsOf(s.turns[i].Message) }, near) {
			candidates = append(candidates, compact.Candidate{Position: i, Message: s.turns[i].Message, Near: near[i]})
		}
		if got := compact.Recall(r, candidates, byteCounter{}, 200).Text; strings.Contains(got, passage) != want || strings.Contains(got, "called start") {
			t.Errorf("with a lead of %v it recalled:\n%s", lead, got)
		}
	}
}

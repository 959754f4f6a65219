package assemble_test

import (
	"slices"
	"testing"
	"time"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"

	"github.com/winnow/winnow/chat"
)

// BenchmarkTurn appends a step to a long session and assembles its prompt, over
// gRPC. It reports the mean time of that as a ratio to counting the history afresh,
// and to itself at ten times the length. The three take turns, so that a busy
// machine slows them alike.
func BenchmarkTurn(b *testing.B) {
	const short, limit = 100_000, 16_000
	s, counter := start(b), newCounter(b)
	step := func(w *script) []string {
		from := len(w.messages)
		w.run(w.listing(10 + w.rng.IntN(100)))
		if w.rng.IntN(8) == 0 {
			w.say(chat.Assistant, w.sentence()).say(chat.User, "What does "+w.name()+" do?")
		}
		return w.messages[from:]
	}
	grow := func(user string, tokens int) *script {
		w := newScript(chat.OpenAI, uint64(tokens)).say(chat.User, "Fix the routing of parcels.")
		for tokens > 0 {
			for _, m := range parse(b, w.format, step(w)) {
				tokens -= counter.Message(m)
			}
		}
		s.ok(s.Append(b.Context(), &appendRequest{User: user, Session: "run", Messages: w.messages}))
		s.assemble(limit, &request{User: user, Session: "run", Query: "parcel"})
		return w
	}
	users := []string{"short", "long"}
	scripts := []*script{grow(users[0], short), grow(users[1], 10*short)}
	history := parse(b, chat.OpenAI, slices.Clone(scripts[0].messages))
	// Winnow's own counter remembers, so counting afresh is the tokenizer alone.
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	tokenizer, err := tiktoken.GetEncoding("o200k_base")
	s.ok(tokenizer, err)

	var turns [2]time.Duration
	var counting time.Duration
	for b.Loop() {
		for i, user := range users {
			messages, began := step(scripts[i]), time.Now()
			s.ok(s.Append(b.Context(), &appendRequest{User: user, Session: "run", Messages: messages}))
			s.assemble(limit, &request{User: user, Session: "run"})
			turns[i] += time.Since(began)
		}
		began := time.Now()
		for _, m := range history {
			tokenizer.EncodeOrdinary(m.Plain())
		}
		counting += time.Since(began)
	}
	b.ReportMetric(turns[0].Seconds()*1000/float64(b.N), "ms/turn")
	b.ReportMetric(float64(turns[0])/float64(counting), "turn/count")
	b.ReportMetric(float64(turns[1])/float64(turns[0]), "long/short")
}

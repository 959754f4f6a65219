package compact_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

var seeds = flag.Uint64("seeds", 40, "how many histories to generate")

// TestPromises grows each history a message at a time, resuming from a stored
// checkpoint, as a session does. A scripted model is late with some summaries.
func TestPromises(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			history, opts := generate(t, seed)
			s := session{t: t, opts: opts, originals: map[string]compact.Original{}, summaries: map[string]string{}}
			if seed%2 == 0 {
				s.opts.Summary = func(key string) string { return s.summaries[key] }
			}
			for n := 1; n <= len(history); n++ {
				if seed%3 == 0 && n%11 == 0 {
					s.opts.Due = append(s.opts.Due, compact.Due{At: n, Keep: n % 2 * opts.Budget / 20, Ahead: n%3 == 0})
				}
				s.advance(history[:n], n%8 == 0 || n == len(history))
			}
		})
	}
}

type session struct {
	t          *testing.T
	opts       compact.Options
	checkpoint []byte
	originals  map[string]compact.Original
	summaries  map[string]string
	last       *compact.Result
	lastOpen   bool
}

func (s *session) advance(history []compact.Turn, refold bool) {
	t := s.t
	var from *compact.Checkpoint
	next := 0
	if s.checkpoint != nil {
		from = new(compact.Checkpoint)
		if err := from.UnmarshalBinary(s.checkpoint); err != nil {
			t.Fatal(err)
		}
		next = from.Next()
	}
	r, err := compact.Fold(from, history[next:], s.opts)
	if err != nil {
		checkOverflow(t, history, s.opts, err)
		return
	}
	s.store(r, len(history))
	checkPromises(t, history, s.opts, r)
	s.checkHandles(history, r)
	if s.last != nil && !s.lastOpen && s.last.Compactions == r.Compactions {
		if !cmp.Equal(s.last.Messages, r.Messages[:min(len(r.Messages), len(s.last.Messages))]) {
			t.Fatalf("at %d the prefix changed without a compaction", len(history))
		}
	}
	s.last, s.lastOpen = r, awaitsResults(history)
	if refold {
		whole, err := compact.Fold(nil, history, s.opts)
		if diff := cmp.Diff(r, whole, cmpopts.IgnoreFields(*r, "Checkpoint", "Originals", "Landmark", "Missed")); diff != "" {
			t.Fatalf("at %d, resumed and folded whole differ (%v):\n%s", len(history), err, diff)
		}
	}
}

// awaitsResults reports whether history ends among a message's calls and results,
// with some amiss.
func awaitsResults(history []compact.Turn) bool {
	i := len(history) - 1
	for i > 0 && len(history[i].Message.Results()) > 0 {
		i--
	}
	return len(history[i].Message.Calls()) > 0 && chat.Validate(messagesOf(history[i:])) != nil
}

func (s *session) store(r *compact.Result, length int) {
	if r.Checkpoint != nil {
		var err error
		if s.checkpoint, err = r.Checkpoint.MarshalBinary(); err != nil {
			s.t.Fatal(err)
		}
	}
	for _, o := range r.Originals {
		s.originals[o.Handle] = o
	}
	settle := func(key, text string) {
		if _, settled := s.summaries[key]; !settled {
			s.summaries[key] = text
		}
	}
	for _, key := range r.Missed {
		settle(key, "")
	}
	if r.Job != nil && length%3 == 0 {
		settle(r.Job.Key, fmt.Sprint("A model's account of the turns before ", r.Job.To))
	}
}

var handlePattern = regexp.MustCompile(`h_[0-9a-f]{16}`)

// checkHandles checks that every handle shown leads to the turns it stands for.
func (s *session) checkHandles(history []compact.Turn, r *compact.Result) {
	for _, handle := range handlePattern.FindAllString(plain(r.Messages), -1) {
		if _, ok := s.originals[handle]; !ok {
			s.t.Fatalf("handle %s has no original", handle)
		}
	}
	for _, span := range r.Pruned {
		if s.opts.Handle == nil {
			break
		}
		o, ok := s.originals[span.Handle]
		switch {
		case !ok:
			s.t.Fatalf("%+v has no original", span)
		case o.Message.IsZero() && (o.From > span.From || o.To < span.To):
			s.t.Fatalf("%+v is not within its original %+v", span, o)
		case span.Form == compact.Folded && !strings.Contains(history[span.From].Message.Plain(), o.Message.Plain()):
			s.t.Fatalf("%+v has the wrong original", span)
		}
	}
}

// required returns the positions that must arrive word for word.
func required(history []compact.Turn, budget int) []int {
	var positions, users []int
	answered, task := false, 0
	for i, turn := range history {
		if turn.Pinned || turn.Message.IsInstruction() {
			positions = append(positions, i)
		}
		if turn.Message.FromUser() {
			users = append(users, i)
			if tokens := task + (byteCounter{}).Message(turn.Message); !answered && len(users) <= 4 && 3*tokens <= budget {
				positions, task = append(positions, i), tokens
			}
		} else if len(users) > 0 && !turn.Message.IsInstruction() {
			answered = true
		}
	}
	return append(positions, users[max(len(users)-1, 0):]...)
}

func checkPromises(t testing.TB, history []compact.Turn, opts compact.Options, r *compact.Result) {
	t.Helper()
	tokens := 0
	for _, m := range r.Messages {
		tokens += opts.Counter.Message(m)
		if !json.Valid(m.JSON()) || !utf8.Valid(m.JSON()) || strings.ContainsRune(m.Plain(), utf8.RuneError) {
			t.Fatalf("malformed: %s", m)
		}
		for _, c := range m.Calls() {
			if !json.Valid([]byte(c.Arguments)) {
				t.Fatalf("malformed arguments: %s", m)
			}
		}
	}
	if tokens != r.Tokens || tokens+opts.Fixed > opts.Budget {
		t.Fatalf("%d tokens, reported as %d, with %d fixed in a budget of %d", tokens, r.Tokens, opts.Fixed, opts.Budget)
	}
	if err := chat.Validate(r.Messages); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(summaryOf(r), "</conversation_summary"); n > 1 {
		t.Fatalf("the summary's fence closes %d times", n)
	}
	valid := chat.Validate(messagesOf(history)) == nil
	if valid && (len(r.Mends) > 0 || r.Compactions == 0 && !cmp.Equal(r.Messages, messagesOf(history))) {
		t.Fatalf("a valid history was altered without a compaction: %v", r.Mends)
	}
	text := plain(r.Messages)
	for _, i := range required(history, opts.Budget) {
		m := history[i].Message
		if len(m.Results()) == 0 && !holdsWhole(r, m) || !strings.Contains(text, m.Text()) {
			t.Fatalf("required message %d is missing", i)
		}
	}
	for i, turn := range history {
		if valid && (!r.IsPruned(i) || turn.Pinned) && !holdsWhole(r, turn.Message) {
			t.Fatalf("message %d is neither whole nor listed as pruned: %v", i, r.Pruned)
		}
	}
}

// holdsWhole allows for a reply having been handed the thinking of its turn.
func holdsWhole(r *compact.Result, want chat.Message) bool {
	return slices.ContainsFunc(r.Messages, func(m chat.Message) bool {
		return m.Equal(want) || m.HasThinking() && !want.HasThinking() && m.Digest() == want.Digest()
	})
}

// checkOverflow checks that a fold failed only because the required parts do not
// fit, and that it said by how much.
func checkOverflow(t *testing.T, history []compact.Turn, opts compact.Options, err error) {
	var overflow *compact.OverBudgetError
	if !errors.As(err, &overflow) || overflow.Required-overflow.Budget <= 0 {
		t.Fatalf("got %v, want an overflow", err)
	}
	if slices.ContainsFunc(history, func(turn compact.Turn) bool { return turn.Pinned }) {
		return // a pin brings its companions, which this sum does not follow
	}
	need, positions := opts.Fixed, required(history, opts.Budget)
	slices.Sort(positions)
	var before []chat.Message
	next := 0
	for _, i := range slices.Compact(positions) {
		_, own := history[i].Message.Split()
		if bridge := chat.Bridge(before, []chat.Message{own}); i > next && !bridge.IsZero() {
			need += opts.Counter.Message(bridge)
		}
		need += opts.Counter.Message(own)
		before, next = append(before, own), i+1
	}
	if overflow.Required != need {
		t.Fatalf("said to need %d tokens, but needs %d", overflow.Required, need)
	}
}

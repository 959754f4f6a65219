package compact_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

func listing(name string, lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "line %d of the listing called %s\n", i, name)
	}
	return b.String()
}

func forms(r *compact.Result) []compact.Form {
	var all []compact.Form
	for _, span := range r.Pruned {
		all = append(all, span.Form)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestTheLadderStopsAtTheCheapestRungThatWillDo(t *testing.T) {
	for want, turn := range map[compact.Form]func(s *script, i int){
		compact.Repeated:   func(s *script, _ int) { s.run("Look.", "make", listing("same", 40)) },
		compact.Folded:     func(s *script, i int) { s.run("Look.", fmt.Sprint("show ", i), listing(fmt.Sprint(i), 80)) },
		compact.Summarized: func(s *script, i int) { s.run(listing(fmt.Sprint(i), 40), fmt.Sprint("show ", i), "ok") },
		compact.Cut:        func(s *script, _ int) { s.run("Look.", "show", listing("huge", 5000)) },
	} {
		t.Run(string(want), func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, s *script) {
				s.say(chat.User, "Fix it.")
				r := fold(t, s.turns, options(4000))
				for i := 0; r.Compactions == 0; i++ {
					turn(s, i)
					r = fold(t, s.turns, options(4000))
				}
				if got := forms(r); !slices.Equal(got, []compact.Form{want}) {
					t.Errorf("pruned as %v", got)
				}
			})
		})
	}
}

func TestOversizedStepsKeepTheirEnds(t *testing.T) {
	huge := "FIRST\n" + listing("huge", 5000) + "LAST"
	for name, add := range map[string]func(*script){
		"result":   func(s *script) { s.run("Look.", "show", huge) },
		"argument": func(s *script) { s.run("Write.", huge, "ok") },
		"reply":    func(s *script) { s.say(chat.Assistant, huge) },
		"one line": func(s *script) { s.run("Look.", "show", "FIRST"+strings.Repeat("中", 60_000)+"LAST") },
		"task":     func(s *script) { s.turns = nil; s.say(chat.User, huge).say(chat.User, "Go on.") },
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, s *script) {
				add(s.say(chat.User, "Fix it.").chatter(3))
				r := fold(t, s.turns, options(4000))
				wantText(t, plain(r.Messages), "FIRST", "LAST", "Cut here", r.Pruned[len(r.Pruned)-1].Handle)
			})
		})
	}
}

func TestManyParallelCalls(t *testing.T) {
	for n, want := range map[int]compact.Form{20: compact.Cut, 500: compact.Summarized} {
		inBothFormats(t, func(t *testing.T, s *script) {
			var calls []call
			var results []result
			for i := range n {
				calls = append(calls, call{fmt.Sprint(i), "read", object{"path": fmt.Sprint(i, ".go")}})
				results = append(results, result{fmt.Sprint(i), listing(fmt.Sprint(i), 40)})
			}
			r := fold(t, s.say(chat.User, "Read all.").call("Reading.", calls...).answer("", results...).turns, options(4000))
			if got := forms(r); !slices.Equal(got, []compact.Form{want}) {
				t.Errorf("%d calls: pruned as %v, want %v", n, got, want)
			}
		})
	}
}

func TestMending(t *testing.T) {
	a, b := call{"a", "read", object{}}, call{"b", "read", object{}}
	for name, test := range map[string]struct {
		write func(*script)
		want  []string
	}{
		"never answered": {func(s *script) { s.call("Go.", a, b).answer("Stop.", result{"b", "B"}) }, []string{`1 added a placeholder result for the call "a"`}},
		"still waiting":  {func(s *script) { s.call("Go.", a) }, []string{"1 added a placeholder"}},
		"no call":        {func(s *script) { s.answer("", result{"a", "B"}) }, []string{`1 quoted the result for "a"`}},
		"late": {
			func(s *script) { s.call("Go.", a).say(chat.User, "Wait.").answer("", result{"a", "B"}) },
			[]string{"1 added a placeholder", "3 quoted the result"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(t *testing.T, s *script) {
				test.write(s.say(chat.User, "Read."))
				r := fold(t, s.turns, options(4000))
				if len(r.Mends) != len(test.want) {
					t.Fatalf("got mends %v", r.Mends)
				}
				wantText(t, fmt.Sprint(r.Mends), test.want...)
				for _, turn := range s.turns {
					for _, result := range turn.Message.Results() {
						wantText(t, plain(r.Messages), result.Text)
					}
				}
			})
		})
	}
}

func TestAnthropicResultsAreGatheredAtTheFront(t *testing.T) {
	s := &script{t: t, format: chat.Anthropic}
	s.say(chat.User, "Read.").call("Go.", call{"a", "read", object{}}, call{"b", "read", object{}})
	s.answer("", result{"a", "A"}).answer("", result{"b", "B"}).call("Again.", call{"a", "read", object{}})
	s.say(chat.User, []object{textPart("Here:"), {"type": "tool_result", "tool_use_id": "a", "content": "C"}})
	r := fold(t, s.turns, options(4000))
	want := []compact.Mend{{3, "moved its results into the message that follows their calls"}, {5, "moved its results ahead of its other content"}}
	if diff := cmp.Diff(want, r.Mends); diff != "" || len(r.Messages) != 5 {
		t.Errorf("%d messages, mends:\n%s", len(r.Messages), diff)
	}
}

func TestLegacyFunctionCallsStayWithTheirResults(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Go.")
	for i := range 40 {
		s.add(object{"role": "assistant", "content": listing("thought", 5), "function_call": object{"name": "f", "arguments": fmt.Sprint(i)}})
		s.add(object{"role": "function", "name": "f", "content": listing(fmt.Sprint(i), 20)})
		r := fold(t, s.turns, options(1500))
		for j, m := range r.Messages {
			if m.Role() == chat.FunctionRole && len(r.Messages[j-1].Calls()) == 0 {
				t.Fatalf("after %d calls, message %d has lost its call", i, j)
			}
		}
	}
}

func TestRequiredMessagesMayUseTheReserveAndNoMore(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task").chatter(5).say(chat.User, strings.Repeat("word", 972))
	opts := options(1000)
	opts.Fixed = 10
	if r := fold(t, s.turns, opts); r.Tokens != 990 {
		t.Errorf("got %d tokens, want 990", r.Tokens)
	}
	opts.Fixed = 17
	var overflow *compact.OverBudgetError
	if _, err := compact.Fold(nil, s.turns, opts); !errors.As(err, &overflow) || overflow.Required-overflow.Budget != 7 {
		t.Errorf("got %v, want 7 over", err)
	}
}

func TestKeepWholeUsesTheReserve(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task").chatter(10)
	opts := options(fold(t, s.turns, options(1e6)).Tokens)
	for _, opts.KeepWhole = range []bool{false, true} {
		if r := fold(t, s.turns, opts); (len(r.Pruned) == 0) != opts.KeepWhole {
			t.Errorf("KeepWhole %v: pruned %v", opts.KeepWhole, r.Pruned)
		}
	}
}

func TestCompactionsAreRareAndCheckpointsSmall(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task")
	var sizes []int
	for _, more := range []int{60, 540} {
		r, err := compact.Fold(nil, s.chatter(more).turns, options(4000))
		if err != nil {
			t.Fatal(err)
		}
		if each := r.HistoryTokens / r.Compactions; each < 4000/3 {
			t.Errorf("a compaction every %d tokens", each)
		}
		data, _ := r.Checkpoint.MarshalBinary()
		sizes = append(sizes, len(data))
	}
	if sizes[1] > sizes[0]*3/2 {
		t.Errorf("ten times the history took the checkpoint from %d to %d bytes", sizes[0], sizes[1])
	}
}

func TestCheckpointsAreReusableButNotUnderOtherOptions(t *testing.T) {
	s := (&script{t: t, format: chat.OpenAI}).say(chat.User, "Task").chatter(30)
	opts := options(3200)
	opts.Fixed = 10
	from := fold(t, s.turns, opts).Checkpoint
	more := s.chatter(30).turns[from.Next():]
	want := fold(t, s.turns, opts).Messages
	for _, opts.Fixed = range []int{10, 11, 12} {
		if r, err := compact.Fold(from, more, opts); err != nil || !cmp.Equal(r.Messages, want) {
			t.Errorf("with %d fixed, resuming gave another prompt (%v)", opts.Fixed, err)
		}
	}
	if _, err := compact.Fold(from, more, options(3000)); !errors.Is(err, compact.ErrStale) {
		t.Errorf("under another budget: got %v", err)
	}
	data, _ := from.MarshalBinary()
	data[len(data)/2]++
	if err := new(compact.Checkpoint).UnmarshalBinary(data); !errors.Is(err, compact.ErrStale) {
		t.Errorf("when damaged: got %v", err)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	mixed := []compact.Turn{{Message: chat.New(chat.OpenAI, chat.User, "a")}, {Message: chat.New(chat.Anthropic, chat.User, "b")}}
	if _, err := compact.Fold(nil, mixed, options(100)); err == nil || !strings.Contains(err.Error(), "message 1") {
		t.Errorf("mixed formats: got %v", err)
	}
	if _, err := compact.Fold(nil, nil, compact.Options{}); err == nil {
		t.Error("empty options were taken")
	}
}

func TestATaskMayFollowAnAgentsOwnOpening(t *testing.T) {
	inBothFormats(t, func(t *testing.T, s *script) {
		opening := []string{"The project's rules.", "The working folder.", "Fix the rounding."}
		for _, text := range opening {
			s.say(chat.User, text)
		}
		s.chatter(100).say(chat.User, "Go on.").chatter(100)
		r := fold(t, s.turns, options(2000))
		if r.Compactions == 0 || r.Pruned[0].From < len(opening) {
			t.Errorf("after %d compactions, these are pruned: %+v", r.Compactions, r.Pruned)
		}
	})
}

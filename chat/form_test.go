package chat

import (
	"slices"
	"strings"
	"testing"
)

// A sample is one exchange as a form's provider writes it: the assistant says
// "looking" and calls f twice, with the ids a and b, and gets "A" and "B".
type sample struct {
	calls   string // a line for each message
	results []string
	tool    string
	system  string // the top-level field, if the form has one
}

var samples = map[Format]sample{
	OpenAI: {
		calls: `{"role":"assistant","x":1,"content":"looking","tool_calls":[` +
			`{"id":"a","type":"function","function":{"name":"f","arguments":"{\"path\":\"one\"}"}},` +
			`{"id":"b","type":"function","function":{"name":"f","arguments":"{\"path\":\"two\"}"}}]}`,
		results: []string{`{"role":"tool","tool_call_id":"a","content":"A"}`, `{"role":"tool","tool_call_id":"b","content":"B"}`},
		tool:    `{"type":"function","function":{"name":"f","description":"Reads.","parameters":{"type":"object"}}}`,
	},
	Anthropic: {
		calls: `{"role":"assistant","x":1,"content":[{"type":"text","text":"looking"},` +
			`{"type":"tool_use","id":"a","name":"f","input":{"path":"one"}},{"type":"tool_use","id":"b","name":"f","input":{"path":"two"}}]}`,
		results: []string{`{"role":"user","content":[` +
			`{"type":"tool_result","tool_use_id":"a","content":"A"},{"type":"tool_result","tool_use_id":"b","content":"B"}]}`},
		tool:   `{"name":"f","description":"Reads.","input_schema":{"type":"object"}}`,
		system: `"Be brief."`,
	},
	Responses: {
		calls: `{"type":"message","role":"assistant","x":1,"content":[{"type":"output_text","text":"looking","annotations":[]}]}
{"type":"function_call","x":1,"call_id":"a","name":"f","arguments":"{\"path\":\"one\"}"}
{"type":"function_call","x":1,"call_id":"b","name":"f","arguments":"{\"path\":\"two\"}"}`,
		results: []string{`{"type":"function_call_output","call_id":"a","output":"A"}`, `{"type":"function_call_output","call_id":"b","output":"B"}`},
		tool:    `{"type":"function","name":"f","description":"Reads.","parameters":{"type":"object"},"strict":false}`,
		system:  `"Be brief."`,
	},
}

// A fixture is a sample, parsed.
type fixture struct {
	sample
	format  Format
	history []Message // a task, the calls, and their results
	tools   []Tool
	last    int // the index of the last message that makes calls
}

// TestConformance holds every form to what the rest of Winnow relies on.
func TestConformance(t *testing.T) {
	for _, format := range Formats() {
		s, ok := samples[format]
		if !ok {
			t.Fatalf("the form %q has no sample", format)
		}
		tool, err := ParseTool(format, []byte(s.tool))
		if err != nil {
			t.Fatal(err)
		}
		calls := strings.Split(s.calls, "\n")
		f := fixture{s, format, []Message{New(format, User, "task")}, []Tool{tool}, len(calls)}
		for _, raw := range slices.Concat(calls, s.results) {
			f.history = append(f.history, must(t, format, raw))
		}
		t.Run(string(format), func(t *testing.T) {
			t.Run("read", f.testRead)
			t.Run("write", f.testWrite)
			t.Run("edit", f.testEdit)
			t.Run("split", f.testSplit)
			t.Run("insert", f.testInsert)
			t.Run("system", f.testSystem)
			t.Run("cache", f.testCache)
			t.Run("billing", f.testBilling)
		})
	}
}

const samplePlain = "task\nlooking\nf\npath: one\nf\npath: two\nA\nB"

// checkValid checks that messages are a valid request that reads as want.
func checkValid(t *testing.T, messages []Message, want string) {
	t.Helper()
	var texts []string
	for _, m := range messages {
		texts = append(texts, must(t, m.Format(), m.String()).Plain())
	}
	if got := strings.Join(texts, "\n"); !slices.Equal(strings.Fields(got), strings.Fields(want)) {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := Validate(messages); err != nil {
		t.Error(err)
	}
}

func (f fixture) testRead(t *testing.T) {
	checkValid(t, f.history, samplePlain)
	for i, raw := range strings.Split(f.calls, "\n") {
		if got := f.history[1+i].String(); got != raw {
			t.Errorf("the calls became %s", got)
		}
	}
	for i, m := range f.history[1:] {
		if want := i > 0 && i < f.last; m.Continues(f.history[i]) != want || want && !f.history[i].MayContinue() {
			t.Errorf("%s should continue the message before it: %v", m, want)
		}
	}
	if !f.history[0].FromUser() || slices.ContainsFunc(f.history[1:], Message.FromUser) {
		t.Error("the task, and nothing else, is from the user")
	}
	if Validate(f.history[:f.last+1]) == nil || Validate(f.history[f.last+1:]) == nil {
		t.Error("calls and results were valid apart")
	}
	if got := DetectFormat(f.system, f.results, []string{f.tool}); got != f.format && (got != "" || f.format != OpenAI) {
		t.Errorf("detected %q", got)
	}
}

func (f fixture) testWrite(t *testing.T) {
	tool, err := NewTool(f.format, "f", "Reads.", []byte(`{"type": "object"}`))
	if err != nil || tool != f.tools[0] || tool.Name() != "f" || tool.Description() != "Reads." || tool.Schema() != `{"type":"object"}` {
		t.Errorf("got %+v, %v", tool, err)
	}
	results := NewResults(f.format, []string{"a", "b"}, "none")
	checkValid(t, slices.Concat(f.history[:f.last+1], results), strings.Replace(samplePlain, "A\nB", "none none", 1))
	if answer := f.history[f.last].Answer("b", "none"); !answer.Equal(NewResults(f.format, []string{"b"}, "none")[0]) {
		t.Errorf("the answer is %s", answer)
	}
	if joined := len(results) == 1; joined != f.format.JoinsResults() {
		t.Errorf("two results took %d messages", len(results))
	}
}

func (f fixture) testEdit(t *testing.T) {
	calls := f.history[1]
	for _, test := range []struct {
		at       int
		edited   Message
		from, to string
	}{
		{1, calls.WithText("new"), "looking", "new"},
		{1, calls.WithPreface("first"), "looking", "first looking"},
		{1, calls.WithPostscript("last"), "looking", "looking last"},
		{f.last, f.history[f.last].WithArguments(strings.NewReplacer("two", "2").Replace), "two", "2"},
	} {
		history := slices.Clone(f.history)
		history[test.at] = test.edited
		checkValid(t, history, strings.Replace(samplePlain, test.from, test.to, 1))
		if !strings.Contains(test.edited.String(), `"x":1`) {
			t.Errorf("an unknown field was lost: %s", test.edited)
		}
	}
}

func (f fixture) testSplit(t *testing.T) {
	for _, m := range f.history[f.last+1:] {
		pieces, rest := m.Split()
		if len(pieces) != len(m.Results()) || !rest.IsZero() || !pieces[0].Join(pieces[1:]...).Equal(m) {
			t.Errorf("%s became %s and %s", m, pieces, rest)
		}
	}
}

func (f fixture) testInsert(t *testing.T) {
	checkValid(t, InsertText(f.history, 0, "note"), "note "+samplePlain)
	checkValid(t, InsertText(f.history, len(f.history)-1, "note"), samplePlain+" note")
	checkValid(t, InsertText([]Message{New(f.format, Assistant, "hello")}, 0, "note"), "hello note")
	checkValid(t, f.history, samplePlain)
}

func (f fixture) testSystem(t *testing.T) {
	first, err := f.format.ParseSystem([]byte(`"Be brief."`))
	if err != nil {
		first = New(f.format, System, "Be brief.")
	}
	all := slices.Concat([]Message{first}, f.history)
	system, rest := f.format.SplitSystem(all)
	if string(system) != f.system {
		t.Errorf("the system field is %s", system)
	}
	m, err := f.format.ParseSystem([]byte(`"Be brief."`))
	if (err == nil) != (f.system != "") {
		t.Errorf("parsing a system field gave %v", err)
	}
	if err == nil {
		rest = slices.Insert(rest, 0, m)
	}
	if !slices.EqualFunc(rest, all, Message.Equal) {
		t.Errorf("got %s", rest)
	}
}

func (f fixture) testCache(t *testing.T) {
	marked := MarkCache(f.history, f.tools, 1)
	checkValid(t, marked, samplePlain)
	if changed := !slices.EqualFunc(marked, f.history, Message.Equal); changed != f.format.HasCacheMarks() {
		t.Errorf("marking gave %s", marked)
	}
	if last := len(marked) - 1; !marked[last].WithoutCacheMarks().Equal(f.history[last]) {
		t.Errorf("a mark stayed on %s", marked[last])
	}
}

func (f fixture) testBilling(t *testing.T) {
	count := func(text string) int { return len(text) }
	if f.history[0].CallFraming() != 0 || f.history[f.last].CallFraming() <= 0 {
		t.Error("calls, and not text, should have framing")
	}
	one := ToolTokens(f.tools, nil, count)
	if two := ToolTokens(slices.Repeat(f.tools, 2), nil, count); one <= 0 || two <= one {
		t.Errorf("one tool costs %d, and two %d", one, two)
	}
	// Callers add up the parts of a request, so the whole must never cost more.
	if shared := SharedTokens([]Message{New(f.format, System, "Be brief.")}, f.tools, count); shared < 0 || shared >= one {
		t.Errorf("%d of %d tokens are shared", shared, one)
	}
}

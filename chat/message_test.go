package chat

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	openAICalls = `{"x":12345678901234567890123,"content":null,"role":"assistant","tool_calls":[` +
		`{"id":"a","type":"function","function":{"name":"f","arguments":"{\"s\": \"one\\ntwo\", \"n\": [1]}"}},` +
		`{"id":"a","type":"custom","custom":{"name":"g","input":"not <json>"}}],"y":1.0e2}`
	anthropicCalls = `{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"c2ln"},` +
		`{"type":"text","text":"caf\u00e9"},{"type":"tool_use","id":"a","name":"f","input":{"s":"one\ntwo","n":[1]}}]}`
	anthropicResults = `{"role":"user","x":1,"content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"A"},` +
		`{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"B"}]},{"type":"text","text":"and?"}]}`
)

func must(t testing.TB, f Format, raw string) Message {
	t.Helper()
	m, err := Parse(f, []byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMessagesAreKeptWholeAndReadAlike(t *testing.T) {
	for _, test := range []struct {
		format     Format
		raw, plain string
		fromUser   bool
	}{
		{OpenAI, openAICalls, "f\ns:\none\ntwo\nn: [1]\ng\nnot <json>", false},
		{OpenAI, `{"role":"tool","content":"A","tool_call_id":"a"}`, "A", false},
		{OpenAI, `{"role":"user","content":[{"type":"text","text":"a"},{"type":"new"},{"type":"text","text":"b"}]}`, "a\nb", true},
		{Anthropic, anthropicCalls, "café\nf\ns:\none\ntwo\nn: [1]", false},
		{Anthropic, anthropicResults, "A\nB\nand?", true},
		{Anthropic, `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}`, "", false},
	} {
		m := must(t, test.format, "\r\n "+strings.Replace(test.raw, `"role":`, `"role" : `, 1))
		if string(m.JSON()) != test.raw || m.Plain() != test.plain || m.FromUser() != test.fromUser {
			t.Errorf("%s\nbecame %s\nand reads %q, from a user: %v", test.raw, m, m.Plain(), m.FromUser())
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for _, test := range []struct {
		format    Format
		raw, want string
	}{
		{"gemini", `{}`, "format: must be"},
		{OpenAI, `{"role":`, "not valid JSON"},
		{OpenAI, "\"\xff\"", "not valid UTF-8"},
		{OpenAI, strings.Repeat("[", 200), "nested more than 128"},
		{OpenAI, `[]`, "must be a JSON object"},
		{OpenAI, `{"content":"a"}`, "role: is required"},
		{OpenAI, `{"role":"bot"}`, "role: must be"},
		{OpenAI, `{"role":"user","content":1}`, "content: must be a string or a list"},
		{OpenAI, `{"role":"user","content":"a","con\u0074ent":"b"}`, "content: appears twice"},
		{OpenAI, `{"role":"user","content":[{"type":"text","text":""},{"type":"text"}]}`, "content[1].text: is required"},
		{OpenAI, `{"role":"tool","content":"a"}`, "tool_call_id: is required"},
		{OpenAI, `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":{}}}]}`, "tool_calls[0].function.arguments: must be a string"},
		{OpenAI, anthropicCalls, "content[2].type: tool_use belongs to Anthropic's form"},
		{Anthropic, openAICalls, "tool_calls: belongs to OpenAI's form"},
		{Anthropic, `{"role":"user","content":[{"type":"tool_use"}]}`, "content[0].type: tool_use cannot"},
	} {
		var fault *FieldError
		if _, err := Parse(test.format, []byte(test.raw)); !errors.As(err, &fault) || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%.60s: got %v, want %s", test.raw, err, test.want)
		}
	}
}

func TestImagesHaveTheirRealSize(t *testing.T) {
	var b bytes.Buffer
	if err := png.Encode(&b, image.NewGray(image.Rect(0, 0, 30, 20))); err != nil {
		t.Fatal(err)
	}
	data := base64.StdEncoding.EncodeToString(b.Bytes())
	for block, width := range map[string]int{
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,` + data + `"}}`: 30,
		`{"type":"image","source":{"type":"base64","data":"` + data + `"}}`:             30,
		`{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}`:          0,
	} {
		if part := must(t, OpenAI, `{"role":"user","content":[`+block+`]}`).Parts()[0]; part.Kind != ImagePart || part.Width != width {
			t.Errorf("%.40s: got %+v", block, part)
		}
	}
}

func TestEditsChangeOnlyWhatTheySay(t *testing.T) {
	calls, thought, results := must(t, OpenAI, openAICalls), must(t, Anthropic, anthropicCalls), must(t, Anthropic, anthropicResults)
	const plain = `{"content":"caf\u00e9","role":"user"}`
	user := must(t, OpenAI, plain)
	taken, value := calls.Take("x")
	short := func(v string) string { return strings.NewReplacer("\ntwo", "", " <json>", "").Replace(v) }
	pieces, rest := results.Split()
	for i, test := range []struct {
		got  Message
		from string
		swap []string
	}{
		{taken, openAICalls, []string{`"x":` + string(value) + `,`, ""}},
		{user.WithPreface("<a>"), plain, []string{`"caf`, `"<a>\n\ncaf`}},
		{user.WithPostscript("b"), plain, []string{`e9"`, `e9\n\nb"`}},
		{calls.WithPreface("a"), openAICalls, []string{`null`, `"a"`}},
		{thought.WithPreface("a"), anthropicCalls, []string{`"c2ln"},`, `"c2ln"},{"type":"text","text":"a"},`}},
		{results.WithPreface("a"), anthropicResults, []string{`"B"}]},`, `"B"}]},{"type":"text","text":"a"},`}},
		{results.WithPostscript("b"), anthropicResults, []string{`"and?"}`, `"and?"},{"type":"text","text":"b"}`}},
		{thought.WithText("new"), anthropicCalls, []string{`caf\u00e9`, `new`}},
		{thought.WithArguments(short), anthropicCalls, []string{`one\ntwo`, `one`}},
		{calls.WithArguments(short), openAICalls, []string{` \"one\\ntwo\", \"n\": `, `\"one\",\"n\":`, " <json>", ""}},
		{calls.WithArguments(strings.Clone), openAICalls, nil},
		{pieces[0].Join(pieces[1], rest), anthropicResults, nil},
		{pieces[0].WithText("new").Join(pieces[1], rest), anthropicResults, []string{`"A"`, `"new"`}},
	} {
		if diff := cmp.Diff(strings.NewReplacer(test.swap...).Replace(test.from), test.got.String()); diff != "" {
			t.Errorf("case %d:\n%s", i, diff)
		}
	}
}

func TestSystemTravelsBothWays(t *testing.T) {
	user := New(Anthropic, User, "hi")
	for _, raw := range []string{`"Be brief."`, `[{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}]`} {
		m, err := ParseSystem([]byte(raw))
		if system, rest := SplitSystem([]Message{m, user}); err != nil || string(system) != raw || len(rest) != 1 {
			t.Errorf("%s became %s (%v)", raw, system, err)
		}
	}
	system, _ := SplitSystem([]Message{New(Anthropic, System, "a"), user, New(Anthropic, System, "b")})
	if want := `[{"type":"text","text":"a"},{"type":"text","text":"b"}]`; string(system) != want {
		t.Errorf("got %s", system)
	}
}

func TestParseTool(t *testing.T) {
	for raw, want := range map[string]string{
		`{"type":"function","function":{"name":"f","parameters":{"b":1,"a":2}}}`: "",
		`{"type":"custom","custom":{"name":"f"}}`:                                "",
		`{"name":"f"}`:                      "",
		`{"type":"function","function":{}}`: "function.name: is required",
		`{"name":"f","parameters":[]}`:      "parameters: must be a JSON object",
		`{"name":"f","input_schema":{}}`:    "input_schema: belongs to Anthropic's form",
	} {
		tool, err := ParseTool(OpenAI, []byte(raw))
		if want == "" && (tool.Name() != "f" || string(tool.JSON()) != raw) || want != "" && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s: got %s, %v", raw, tool.JSON(), err)
		}
	}
}

func FuzzEditsKeepAMessageValid(f *testing.F) {
	f.Add(false, openAICalls)
	f.Add(true, anthropicCalls)
	f.Add(true, anthropicResults)
	f.Fuzz(func(t *testing.T, anthropic bool, raw string) {
		format := map[bool]Format{false: OpenAI, true: Anthropic}[anthropic]
		m, err := Parse(format, []byte(raw))
		if err != nil {
			return
		}
		pieces, _ := m.Split()
		marked := MarkCache([]Message{m}, nil, 1)[0]
		for _, edited := range append(pieces, m.WithPreface(raw), m.WithPostscript(raw), m.WithText(raw),
			m.WithArguments(strings.ToUpper), marked, marked.WithoutCacheMarks()) {
			if again := must(t, format, edited.String()); !again.Equal(edited) || len(again.calls) != len(m.calls) {
				t.Fatalf("%s became %s", m, edited)
			}
		}
	})
}

package strict

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

var full = Reply{Thinking: "Hm, so.", Text: "Voilà.", Calls: []ToolCall{{Name: "ls", Arguments: `{"n":1}`}, {Name: "rm", Arguments: `{}`}}}

func TestAStreamOfMessagesPausesAndIsSigned(t *testing.T) {
	p, w := New(Options{}), httptest.NewRecorder()
	r := accept(t, p, Messages, request(Messages, newClaude, user, `"stream":true`))
	var before string
	reply := full
	reply.Pause = func() { before = w.Body.String() }
	reply.Send(w, r)
	if !strings.Contains(before, `"Voi"`) || strings.Contains(before, "là") {
		t.Errorf("before the pause came %s", before)
	}

	got := map[string]string{}
	res := w.Result()
	defer res.Body.Close()
	for events := ssestream.NewDecoder(res); events.Next(); {
		data := gjson.ParseBytes(events.Event().Data)
		if got["last"] = events.Event().Type; got["last"] != data.Get("type").Str {
			t.Errorf("the event %s holds %s", got["last"], data)
		}
		for name, value := range data.Get("delta").Map() {
			got[name] += value.Str
		}
	}
	if all := got["thinking"] + got["text"] + got["partial_json"] + got["stop_reason"] + got["last"]; all != `Hm, so.Voilà.{"n":1}{}tool_usemessage_stop` {
		t.Errorf("got %s", all)
	}
	thinking := fmt.Sprintf(`{"type":"thinking","thinking":%q,"signature":%q}`, got["thinking"], got["signature"])
	accept(t, p, Messages, request(Messages, newClaude, user, message("assistant", thinking, text("a")), user))
}

func TestRepliesMeetTheirModelsRules(t *testing.T) {
	for _, model := range []string{"deepseek-reasoner", "gemini-3-pro"} {
		p := New(Options{})
		m := ask(t, p, Chat, request(Chat, model, user), Reply{Calls: full.Calls[:1]}).Get("choices.0.message")
		result := `{"role":"tool","content":"done","tool_call_id":` + m.Get("tool_calls.0.id").Raw + `}`
		if r := accept(t, p, Chat, request(Chat, model, user, m.Raw, result)); r.Result() != "done" || r.Text() != "Hello\nls\n{\"n\":1}\ndone\n" {
			t.Errorf("%s: the result is %q, in %q", model, r.Result(), r.Text())
		}
	}
}

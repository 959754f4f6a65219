package proxy_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/frontend/proxy"
	"github.com/winnow/winnow/internal/model/providertest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestWhatFitsGoesUnchanged(t *testing.T) {
	r := newRigWith(t, providertest.Options{ExpectRefusals: true})
	for _, c := range []struct {
		route, body, header, upstream string
		status                        int // the provider's
	}{
		{openAI + "?v=1", `{ "x": 12345678901234567890, "model":"gpt-4o", "messages": [ {"content":"h\u00e9", "role":"user"} ], "tools": null }`, "Winnow-Budget: 500", "/openai/v1/chat/completions?v=1", 200},
		{anthropic, `{"model":"claude-sonnet-4-5", "max_tokens":100, "system":"Be brief.", "messages":[{"role":"user","content":"Hello"}]}`, "Winnow-User: ", "/v1/messages", 200},
		{openAI, `{"model":"brand-new","messages":[{"role":"user","content":"Hello"}]}`, "A: b", "/openai/v1/chat/completions", 200},
		{openAI, `{"model":"gpt-4o","messages":[{"role":"narrator","content":"Hello"}]}`, "A: b", "/openai/v1/chat/completions", 400},
		{"/v1/embeddings", `{"input":"Hello"}`, "A: b", "/openai/v1/embeddings", 404},
		{"/v1/models/meta%2Fllama", "", "A: b", "/openai/v1/models/meta%2Fllama", 404},
		{"/v1/models", "", "Anthropic-Version: 2023-06-01", "/v1/models", 404},
	} {
		reply := r.send(c.route, c.body, c.header, "Authorization: Bearer sk-test")
		request, body := r.got()
		if reply.status != c.status || request == nil {
			t.Fatalf("%s: %s", c.body, reply.body)
		}
		if body != c.body || request.RequestURI != c.upstream {
			t.Errorf("%s %s arrived as %s %s", c.route, c.body, request.RequestURI, body)
		}
		if h := fmt.Sprint(request.Header); strings.Contains(h, "Winnow-") || !strings.Contains(h, "Bearer sk-test") {
			t.Errorf("the upstream got the headers %s", h)
		}
	}
}

// run is an agent's history of so many steps, in either form.
func run(format chat.Format, steps int) string {
	step := `,{"role":"assistant","content":null,"tool_calls":[{"id":"c%[1]d","type":"function","function":{"name":"sh","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c%[1]d","content":%[2]q}`
	text := `{"seed":12345678901234567890,"model":"gpt-4o","messages":[{"role":"system","content":"Be brief."},`
	if format == chat.Anthropic {
		step = `,{"role":"assistant","content":[{"type":"tool_use","id":"c%[1]d","name":"sh","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c%[1]d","content":%[2]q}]}`
		text = `{"seed":12345678901234567890,"model":"claude-sonnet-4-5","max_tokens":100,"system":"Be brief.","messages":[`
	}
	text += `{"role":"user","content":"Mend the build."}`
	for i := range steps {
		var output strings.Builder
		for line := range 20 {
			fmt.Fprintf(&output, "compiling unit %d of batch %d\n", line, i)
		}
		text += fmt.Sprintf(step, i, output.String())
	}
	return text + `],"new":{"a":null}}`
}

func TestEveryRequestFitsAndIsValid(t *testing.T) {
	const limit = 3000
	r := newRig(t)
	for route, format := range map[string]chat.Format{openAI: chat.OpenAI, anthropic: chat.Anthropic} {
		for _, steps := range []int{2, 9, 11, 13, 15, 17, 40} {
			sent := run(format, steps)
			reply := r.send(route, sent, fmt.Sprint("Winnow-Budget: ", limit))
			_, body := r.got()
			contains(t, body, `{"seed":12345678901234567890,`, "Be brief.", "Mend the build.", `],"new":{"a":null}}`)

			before, after := count(t, format, sent), count(t, format, body)
			if after > limit || before <= limit && body != sent {
				t.Errorf("%s, %d steps: %d tokens became %d", format, steps, before, after)
			}
			if got := reply.header.Get("Winnow-Tokens") + " " + reply.header.Get("Winnow-Tokens-Saved"); got != fmt.Sprint(after, before-after) {
				t.Errorf("%s, %d steps: %d tokens became %d, and the headers say %s", format, steps, before, after, got)
			}
			if id := reply.header.Get("Winnow-Receipt"); id != "" || before > limit {
				receipt, err := r.service.GetReceipt(t.Context(), &winnowv1.GetReceiptRequest{Id: id})
				check(t, err)
				if got := receipt.GetReceipt().GetTokens(); int(got) != after {
					t.Errorf("the receipt is for %d tokens, not %d", got, after)
				}
			}
		}
	}
}

// count checks a request, and returns its size.
func count(t *testing.T, format chat.Format, body string) int {
	t.Helper()
	var messages []chat.Message
	if system := gjson.Get(body, "system"); system.Exists() {
		m, err := chat.ParseSystem([]byte(system.Raw))
		check(t, err)
		messages = append(messages, m)
	}
	for _, raw := range gjson.Get(body, "messages").Array() {
		m, err := chat.Parse(format, []byte(raw.Raw))
		check(t, err)
		messages = append(messages, m)
	}
	check(t, chat.Validate(messages))
	model, _ := budget.LookupModel(gjson.Get(body, "model").Str, nil)
	counter, err := budget.NewCounter(model)
	check(t, err)
	return counter.Request(budget.Request{Messages: messages})
}

func TestCollectionsAndFilter(t *testing.T) {
	r, documents := newRig(t), new(winnowv1.IngestRequest)
	check(t, apijson.Unmarshal([]byte(`{"collection": "help", "documents": [
		{"id": "a", "text": "Reset the router with its red button.", "metadata": {"lang": "en"}},
		{"id": "b", "text": "Router Reset: roter Knopf.", "metadata": {"lang": "de"}}]}`), documents))
	_, err := r.service.Ingest(t.Context(), documents)
	check(t, err)
	reply := r.send(openAI, talk("router reset"), "Winnow-Collections: help, ", `Winnow-Filter: {"lang": "de"}`, "Winnow-Store: false",
		"Winnow-Passage-Metadata: url, lang")
	if _, body := r.got(); !strings.Contains(body, "roter Knopf") || !strings.Contains(body, `{lang: \"de\"}`) || strings.Contains(body, "red button") {
		t.Errorf("the upstream got %s", body)
	}
	if id := reply.header.Get("Winnow-Receipt"); id != "" {
		t.Errorf("receipt %s was stored", id)
	}
	reply = r.send(openAI, talk("router reset"), "Winnow-Collections: help", `Winnow-Filter: {"año": 2024}`)
	contains(t, strings.Join(reply.header.Values("Winnow-Note"), "\n"), `a\u00f1o`)
	r.send(openAI, talk("router reset"), "Winnow-Collections: help", "Winnow-Min-Relevance: 0.99")
	if _, body := r.got(); strings.Contains(body, "Passages") {
		t.Errorf("over a floor, the upstream got %s", body)
	}
}

func TestOwnErrorsTakeTheProvidersForm(t *testing.T) {
	r := newRig(t)
	hello := `{"model":"gpt-4o","messages":[{"role":"user","content":"Hello there, and good morning."}]}`
	for _, c := range []struct {
		body, header string
		status       int
		want         string
	}{
		{hello, "Winnow-Budget: 5", 400, "raise it to about 17000"},
		{hello, "Winnow-Prefer-Newer: date", 400, "needs Winnow-Collections"},
		{hello, "Winnow-Budget: 16k", 400, "Winnow-Budget must be a number"},
		{hello, "Winnow-Bugdet: 500", 400, "Winnow-Bugdet is not known"},
		{hello, "Winnow-Session: s", 400, "needs Winnow-User"},
		{hello, "Winnow-User: \xff", 400, "UTF-8"},
		{hello, "Winnow-Collections: nowhere", 400, "nowhere"},
		{hello, "Winnow-Passage-Metadata: url", 400, "needs Winnow-Collections"},
		{hello, "Winnow-Min-Relevance: NaN", 400, "from 0 to 1"},
		{hello, "Winnow-Filter: lang=en", 400, "JSON object"},
		{`{"model":"gpt-4o","messages":[{"role":"narrator"}]}`, "Winnow-Budget: 500", 400, "messages[0]"},
		{`{"model":"gpt-4o"}`, "A: b", 400, "messages"},
		{hello[1:], "A: b", 400, "JSON"},
	} {
		for route, field := range map[string]string{openAI: "error.code", anthropic: "type"} {
			reply := r.send(route, c.body, c.header)
			if request, _ := r.got(); request != nil || reply.status != c.status || gjson.Get(reply.body, field).Str == "" {
				t.Errorf("%s %q: %d %s", route, c.header, reply.status, reply.body)
			}
			contains(t, gjson.Get(reply.body, "error.message").Str, "winnow: ", c.want)
		}
	}
	contains(t, r.send(openAI, hello, "Winnow-Budget: 5").body, "context_length_exceeded")
	contains(t, r.send(openAI, strings.Repeat(" ", 32<<20+1)).body, "request_too_large")
}

func TestBadUpstreams(t *testing.T) {
	r := newRig(t)
	mute := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer mute.Close()
	for want, base := range map[string]string{
		"508 winnow: the upstream is Winnow itself": "OWN/v1",
		"502 winnow: no answer from the upstream":   mute.URL + "?key=sk-secret",
		"500 winnow: the server's proxy.openai ":    "sk-secret",
	} {
		r.start(func(own string) proxy.Options {
			return proxy.Options{OpenAI: strings.Replace(base, "OWN", own, 1), Anthropic: mute.URL}
		})
		reply := r.send(openAI, talk("Hello"))
		contains(t, strconv.Itoa(reply.status)+" "+gjson.Get(reply.body, "error.message").Str, want)
		if strings.Contains(reply.body, "sk-secret") {
			t.Errorf("the error shows the address: %s", reply.body)
		}
	}
}

func TestUpstreamErrorsPassThrough(t *testing.T) {
	r := newRig(t)
	r.does(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
	})
	reply := r.send(openAI, talk("Hello"), inSession...)
	if reply.status != 429 || reply.header.Get("Retry-After") != "7" || reply.body != `{"error":{"message":"slow down"}}`+"\n" {
		t.Errorf("got %v", reply)
	}
	r.holds()
}

func TestStreamsFlowAndCancel(t *testing.T) {
	r, cancelled := newRig(t), make(chan struct{})
	r.upstream.Always(func(w http.ResponseWriter, request providertest.Request) {
		providertest.Reply{Text: "Once upon", Pause: func() {
			<-request.HTTP.Context().Done()
			close(cancelled)
		}}.Send(w, request)
	})
	response := r.open(openAI, `{"stream":true,`+talk("Tell a story.")[1:], inSession...)
	for lines := bufio.NewScanner(response.Body); !strings.Contains(lines.Text(), "Once"); {
		if !lines.Scan() {
			t.Fatalf("the stream ended before its first words: %v", lines.Err())
		}
	}
	response.Body.Close()
	<-cancelled
	r.holds()
}

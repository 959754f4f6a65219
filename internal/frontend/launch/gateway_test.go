package launch

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/model/providertest"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A rig is a run of Claude Code, whose requests the test makes.
type rig struct {
	*gateway
	t        *testing.T
	provider *providertest.Server
	front    *httptest.Server
}

func newRig(t *testing.T, budget *int32) *rig {
	r := &rig{t: t, provider: providertest.Start(t, providertest.Options{})}
	r.provider.Always(providertest.Say("Noted."))
	r.gateway = newGateway(apptest.Start(t, apptest.Options{}).Client, Options{Agent: "claude", User: "project", Budget: budget}, claude,
		func(request *http.Request) string { return under(r.provider.URL, request) })
	r.front = httptest.NewServer(r.gateway)
	t.Cleanup(r.close)
	t.Cleanup(r.front.Close)
	return r
}

// dialogue is a request whose turns alternate, from the user's.
func dialogue(texts ...string) string {
	var messages []string
	for i, text := range texts {
		messages = append(messages, fmt.Sprintf(`{"role":%q,"content":%q}`, []string{"user", "assistant"}[i%2], text))
	}
	return `{"model":"claude-sonnet-4-6","max_tokens":100,"system":"Be brief.","messages":[` + strings.Join(messages, ",") + `]}`
}

func longTalk() (texts []string) {
	for i := range 40 {
		texts = append(texts, strings.Repeat(fmt.Sprintf("Ledger %d is rounded wrongly. ", i), 20), "Noted.")
	}
	return append(texts, "And now?")
}

// send returns the status and body of the answer.
func (r *rig) send(session, body string, headers ...string) (int, string) {
	request, err := http.NewRequest(http.MethodPost, r.front.URL+"/v1/messages", strings.NewReader(body))
	check(r.t, err)
	response, err := http.DefaultClient.Do(withHeaders(request, append(headers, "X-Claude-Code-Session-Id: "+session)...))
	check(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(r.t, err)
	return response.StatusCode, string(answer)
}

// sent returns what the provider got for a request.
func (r *rig) sent(session, body string, headers ...string) providertest.Request {
	r.t.Helper()
	if status, answer := r.send(session, body, headers...); status != http.StatusOK {
		r.t.Fatal(status, answer)
	}
	seen := r.provider.Seen()
	return seen[len(seen)-1]
}

func TestOnlyTurnsAreFitted(t *testing.T) {
	r, talk := newRig(t, new(int32(2000))), longTalk()
	fitted := r.sent("s", dialogue(talk...), "Authorization: Bearer login")
	if len(fitted.Body) > len(dialogue(talk...))/2 || fitted.HTTP.Header.Get("Authorization") != "Bearer login" {
		t.Fatalf("the turn went with %d bytes and the headers %v", len(fitted.Body), fitted.HTTP.Header)
	}
	for name, c := range map[string]struct{ session, body, header string }{
		"a title":           {"s", dialogue("Name this: ledger 3 is rounded wrongly"), "X-Claude-Code-Request-Class: auxiliary"},
		"its compaction":    {"s", dialogue(append(talk, "Noted.", "Sum it up.")...), "X-Claude-Code-Request-Class: compaction"},
		"a sub-agent's":     {"s", dialogue("Is ledger 3 rounded wrongly?"), "X-Claude-Code-Agent-Id: a"},
		"another program's": {"", dialogue(talk...), "A: b"},
	} {
		if got := r.sent(c.session, c.body, c.header).Body; got != c.body {
			t.Errorf("%s was changed to %.500s", name, got)
		}
	}
	suggestion := r.sent("s", dialogue(append(talk, "Noted.", "Suggest a reply.")...), "X-Claude-Code-Request-Class: auxiliary")
	if added, ok := strings.CutPrefix(suggestion.Text(), fitted.Text()); !ok || !strings.Contains(added, "Suggest a reply.") {
		t.Errorf("a question about the conversation does not follow its prompt: %.500s", suggestion.Body)
	}

	r.saving.Wait()
	savings, err := r.api.GetSavings(t.Context(), &winnowv1.GetSavingsRequest{Run: r.run})
	check(t, err)
	if total := savings.GetTotal(); total.GetCalls() != 5 || total.GetDirect().GetInputTokens() <= total.GetSpent().GetInputTokens() || len(r.notes.all()) > 0 {
		t.Errorf("the account is %v, with the notes %q", total, r.notes.all())
	}
	_, err = r.api.Forget(t.Context(), &winnowv1.ForgetRequest{User: "project", All: true})
	check(t, err)
	left, err := r.api.ListCalls(t.Context(), &winnowv1.ListCallsRequest{})
	if err != nil || len(left.GetCalls()) > 0 {
		t.Errorf("forgetting the user left %v, %v", left, err)
	}
}

func TestALaterRunRecallsTheUserAndNotTheAgentsNotices(t *testing.T) {
	r := newRig(t, nil)
	r.sent("first", strings.Replace(dialogue("?"), `"?"`, `[{"type":"text","text":"<system-reminder>The staging port was 1111.</system-reminder>"},
		{"type":"text","text":"The staging port is 6543."}]`, 1))
	if got := r.sent("second", dialogue("Which is the staging port?")).Text(); !strings.Contains(got, "6543") || strings.Contains(got, "1111") {
		t.Errorf("the provider got %s", got)
	}
}

func TestABudgetThatIsTooSmallSaysWhatWouldWork(t *testing.T) {
	r := newRig(t, new(int32(5)))
	r.send("s", dialogue("Hello."))
	status, answer := r.send("s", dialogue("Hello there, and good morning."))
	if notes := r.notes.all(); status != http.StatusBadRequest || len(notes) != 1 || !strings.Contains(notes[0], "raise it to about 17000") {
		t.Errorf("got %d %s, and the notes %q", status, answer, notes)
	}
}

func TestAnInterruptedReplyIsPaidFor(t *testing.T) {
	r := newRig(t, nil)
	r.provider.Always(func(w http.ResponseWriter, request providertest.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":7,"cache_read_input_tokens":9000}}}`+"\n\n")
		w.(http.Flusher).Flush()
		<-request.HTTP.Context().Done()
	})
	request, err := http.NewRequest(http.MethodPost, r.front.URL+"/v1/messages", strings.NewReader(dialogue("Go on and on.")))
	check(t, err)
	response, err := http.DefaultClient.Do(withHeaders(request, "X-Claude-Code-Session-Id: s"))
	check(t, err)
	bufio.NewScanner(response.Body).Scan()
	check(t, response.Body.Close())
	r.front.Close() // waits for the request
	r.saving.Wait()

	savings, err := r.api.GetSavings(t.Context(), &winnowv1.GetSavingsRequest{Run: r.run})
	if total := savings.GetTotal(); err != nil || total.GetCalls() != 1 || total.GetSpent().GetInputTokens() != 9007 || len(r.notes.all()) > 0 {
		t.Errorf("the account is %v, %v, with the notes %q", total, err, r.notes.all())
	}
}

func TestTheProjectOwnsWhatIsKeptOfASubAgent(t *testing.T) {
	r := newRig(t, new(int32(2000)))
	r.sent("s", dialogue(longTalk()...), "X-Claude-Code-Agent-Id: a")
	calls, err := r.api.ListReceipts(t.Context(), &winnowv1.ListReceiptsRequest{User: "project"})
	if err != nil || len(calls.GetReceipts()) != 1 {
		t.Fatalf("the project's calls are %v, %v", calls, err)
	}
	prompt, err := r.api.GetPrompt(t.Context(), &winnowv1.GetPromptRequest{User: "project", Id: calls.Receipts[0].Id})
	if err != nil || !strings.Contains(prompt.GetSystem(), "Be brief.") {
		t.Fatalf("its prompt is %v, %v", prompt, err)
	}
	summary := prompt.Origins[slices.IndexFunc(prompt.Origins, func(o *winnowv1.Origin) bool { return o.Kind == "summary" })]
	handle := &winnowv1.ExpandRequest{User: "project", Handle: summary.Changes[0].Handle}
	_, err = r.api.Expand(t.Context(), handle)
	check(t, err)
	_, err = r.api.Forget(t.Context(), &winnowv1.ForgetRequest{User: "project", All: true})
	check(t, err)
	if _, err := r.api.Expand(t.Context(), handle); err == nil {
		t.Error("its handle outlived the project's user")
	}
}

package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/chat"
)

const (
	hello = `{"role":"user","content":"Hi"}`
	reply = `{"role":"assistant","content":"Yes?"}`

	claudeCode = `{"type":"summary","summary":"A title","leafUuid":"x"}
{"type":"user","uuid":"0","isMeta":true,"message":{"role":"user","content":"Caveat"}}
{"type":"user","uuid":"1","sessionId":"s","message":{"role":"user","content":"Fix it"}}
{"type":"assistant","uuid":"2","message":{"id":"m1","role":"assistant","model":"claude-x","content":[{"type":"tool_use","id":"a","name":"Read","input":{}}],"usage":{"input_tokens":3,"cache_creation_input_tokens":20,"cache_read_input_tokens":100}}}
{"type":"user","uuid":"3","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"one"}]}}
{"type":"user","uuid":"4","isSidechain":true,"message":{"role":"user","content":"A sub-agent's task"}}
{"type":"assistant","uuid":"5","message":{"id":"m1","role":"assistant","content":[{"type":"tool_use","id":"b","name":"Grep","input":{}}],"usage":{"input_tokens":3}}}
{"type":"user","uuid":"6","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"b","content":"two"}]}}
{"type":"user","uuid":"6","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"b","content":"two"}]}}
{"type":"system","subtype":"compact_boundary","uuid":"7"}
{"type":"user","uuid":"8","isCompactSummary":true,"message":{"role":"user","content":"This session is being continued"}}
{"type":"assistant","uuid":"9","message":{"id":"m2","role":"assistant","model":"<synthetic>","content":[{"type":"text","text":"API Error"}]}}
{"type":"assistant","uuid":"10","message":{"id":"m3","role":"assistant","content":[{"type":"text","text":"Done"}]}}`

	codex = `{"type":"session_meta","payload":{"id":"s","base_instructions":{"text":"Be brief"}}}
{"type":"turn_context","payload":{"model":"gpt-x"}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"Fix it"}]}}
{"type":"event_msg","payload":{"type":"user_message","message":"Fix it"}}
{"type":"event_msg","payload":{"type":"token_count","info":null}}
{"type":"response_item","payload":{"type":"reasoning","summary":[],"encrypted_content":"xyz"}}
{"type":"response_item","payload":{"type":"function_call","name":"shell","arguments":"{}","call_id":"a"}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","input":"+x","call_id":"b"}}
{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":90},"last_token_usage":{"input_tokens":90,"cached_input_tokens":10}}}}
{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":90},"last_token_usage":{"input_tokens":90,"cached_input_tokens":10}}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":{"content":"one","success":true}}}
{"type":"response_item","payload":{"type":"ghost_snapshot"}}
{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"b","output":[{"type":"input_text","text":"two"}]}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done"}]}}`
)

func TestRead(t *testing.T) {
	const plain = `  openai 0 tools [] user "Hi" assistant "Yes?"`
	for name, test := range map[string]struct {
		file string
		want []string
	}{
		"list":         {"[" + hello + ",\n" + reply + "]", []string{plain}},
		"lines":        {"\ufeff" + hello + "\r\n\r\n" + reply + "\r\n", []string{plain}},
		"list of runs": {`[{"messages":[` + hello + "," + reply + "]}]", []string{plain}},
		"request":      {`{"system":null,"messages":[` + hello + "," + reply + "]}", []string{plain}},
		"runs": {
			`{"id":1,"messages":[` + hello + "]}\n" + `{"id":"b","model":"m","system":"Be brief","tools":[{"name":"t","input_schema":{}}],"messages":[` + hello + "]}",
			[]string{`1  openai 0 tools [] user "Hi"`, `b m anthropic 1 tools [] system "Be brief" user "Hi"`},
		},
		"Claude Code": {claudeCode, []string{`s claude-x anthropic 0 tools [[0 123 100]] user "Caveat\nFix it" assistant "Read\nGrep" user "one\ntwo" assistant "Done"`}},
		"Codex": {codex, []string{
			`s gpt-x openai 0 tools [[0 90 10]] system "Be brief" user "Fix it" assistant "shell\napply_patch\ninput: +x" tool "one" tool "two" assistant "Done"`,
		}},
		"Responses": {
			`{"model":"m","instructions":"Be brief","tools":[{"type":"web_search"}],"input":[` + hello + "]}\n" + `{"model":"m","input":"Hi"}`,
			[]string{` m responses 1 tools [] system "Be brief" user "Hi"`, ` m responses 0 tools [] user "Hi"`},
		},
		"items": {
			"[" + hello + `,{"type":"function_call","call_id":"a","name":"f","arguments":""},{"type":"function_call_output","call_id":"a","output":"A"}]`,
			[]string{`  responses 0 tools [] user "Hi" assistant "f" tool "A"`},
		},
	} {
		transcripts, err := Read(strings.NewReader(test.file), "")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var got []string
		for _, tr := range transcripts {
			var billed [][3]int
			for _, call := range tr.Billed {
				billed = append(billed, [3]int{call.Reply, call.Input, call.Cached})
			}
			text := fmt.Sprintf("%s %s %s %d tools %v", tr.ID, tr.Model, tr.Format, len(tr.Tools), billed)
			for _, m := range tr.Messages {
				text += fmt.Sprintf(" %s %q", m.Role(), m.Plain())
			}
			if got = append(got, text); chat.Validate(tr.Messages) != nil {
				t.Errorf("%s: %v", name, chat.Validate(tr.Messages))
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestACodexLogKeepsItsItemsIfAsked(t *testing.T) {
	transcripts, err := Read(strings.NewReader(codex), chat.Responses)
	if err != nil {
		t.Fatal(err)
	}
	got := string(transcripts[0].Format)
	for _, m := range transcripts[0].Messages {
		got += fmt.Sprintf(" %s %q", m.Role(), m.Plain())
	}
	const want = `responses system "Be brief" user "Fix it" assistant "" assistant "shell" assistant "apply_patch\n+x" tool "one" tool "two" assistant "Done"`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for file, want := range map[string]string{
		"":                                 "it is empty",
		`{"a":1}`:                          "it holds no conversation",
		"[]":                               "line 1: there are no messages",
		hello + "\n\n" + reply[:20]:        "line 3: the JSON that starts here is cut off",
		hello + "\n[\n" + hello + ",\n]":   "line 4: not JSON",
		hello + "\n" + `{"role":"robot"}`:  "line 2: role: ",
		"\n[" + hello + `,{"content":""}]`: "line 2: [1]: role",
		hello + "\n\"caf\xe9\"":            "line 2: not valid UTF-8",

		"[\n" + hello + ",\n\n\"caf\xe9\"\n]":                          "line 4: not valid UTF-8",
		"\n[\n" + hello + ",\n{\n}\n]":                                 "line 4: [1]: role",
		"{\n\"model\": \"m\",\n\"messages\": [\n" + hello + ",\n{}]}":  "line 5: messages[1]: role",
		"{\"tools\": [\n1],\n\"messages\": [" + hello + "]}":           "line 2: tools[0]: ",
		"[\n{\"messages\": [" + hello + "]},\n{\"messages\": [\n{}]}]": "line 4: [1]: messages[0]: role",
	} {
		if _, err := Read(strings.NewReader(file), ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

package apijson

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const message = `{"z":1,"role":"assistant","content":null,"n":12345678901234567890123,"s":"a\"\\\n\u00e9<é>"}`

func TestInlineFieldsSurvive(t *testing.T) {
	var request winnowv1.AssembleRequest
	body := "\ufeff{\r\n\t\"model\": \"m\", \"messages\": [" + message + ", {\n\"role\": \"user\"}], \"toolChoice\": \"none\", \"tools\": null}"
	if err := Unmarshal([]byte(body), &request); err != nil {
		t.Fatal(err)
	}
	if len(request.Messages) != 2 || request.Messages[0] != message || request.ToolChoice != `"none"` {
		t.Fatalf("read %v", &request)
	}
	out, err := Marshal(&winnowv1.AssembleResponse{Messages: request.Messages, Tokens: 7})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"messages":[` + message + `,{"role":"user"}]`, `"tokens":7`} {
		if !strings.Contains(string(out), want) {
			t.Errorf("%s lacks %s", out, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"model": "m",}`:           "byte 15",
		`{"mesages": []}`:           "mesages",
		`{"messages": "hello"}`:     "hello",
		`{"budget": "many"}`:        "budget",
		strings.Repeat("[", 100000): "depth",
	} {
		err := Unmarshal([]byte(body), new(winnowv1.AssembleRequest))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want an error with %q", body, err, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`{"messages":[` + message + `],"tool_choice":{"a":[1]},"filter":{"k":["v"]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var first, second winnowv1.AssembleRequest
		if Unmarshal([]byte(body), &first) != nil {
			return
		}
		once, err := Marshal(&first)
		if err != nil {
			t.Fatal(err)
		}
		if err := Unmarshal(once, &second); err != nil {
			t.Fatal(err)
		}
		if !strings.ContainsAny(body, " \t\r\n") && !proto.Equal(&first, &second) {
			t.Errorf("%v became %v", &first, &second)
		}
	})
}

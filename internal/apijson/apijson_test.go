package apijson

import (
	"errors"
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
		"{\n\"model\": \"m\",}":           "line 2, byte 16",
		`{"mesages": []}`:                 `unknown field "mesages": the fields are model, budget`,
		`{"messages": "hello"}`:           `messages: it must be a list, not "hello"`,
		`{"budget": "many"}`:              "budget: it must be a whole number",
		`{"collections": ["a", 1]}`:       "collections[1]: it must be a string, not 1",
		`{"ranking": {"mode": "words"}}`:  `ranking.mode: it must be one of "keyword", "vector", "hybrid", not "words"`,
		`{"ranking": {"mod": "keyword"}}`: `"ranking.mod"`,
		`{"now": "2024-02-30"}`:           "now: it must be a date or a time",
		`{"filter": "a=b"}`:               "filter: it must be an object",
		`{"query": "\ud800"}`:             "query: it is not valid UTF-8",
		`{"user": "a", "user": "b"}`:      `duplicate field "user"`,
		`{"filter": {"a": [1, 1e999]}}`:   `filter["a"][1]: 1e999 is too large`,
		`{"filter": {"a": "\ud800"}}`:     `filter["a"]: it is not valid UTF-8`,
		`{"filter": {"\ud800": 1}}`:       "it is not valid UTF-8",
		`{"filter": {"a": 1, "a": 2}}`:    `filter["a"]: it is given twice`,
		`[]`:                              "it must be an object, not a list",
		strings.Repeat("[", 100000):       "depth",
	} {
		err := Unmarshal([]byte(body), new(winnowv1.AssembleRequest))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "proto:") {
			t.Errorf("%.30s: got %v, want an error with %q", body, err, want)
		}
	}
}

func TestBase64MayBeWrapped(t *testing.T) {
	for _, data := range []string{`b3R0\nZXI=\n`, `b3R0\r\nZXI=`, `b3R0ZXI`} {
		var document winnowv1.Document
		if err := Unmarshal([]byte(`{"data": "`+data+`"}`), &document); err != nil || string(document.Data) != "otter" {
			t.Errorf("%s: got %q, %v", data, document.Data, err)
		}
	}
}

func TestPlainNamesAndDatesAreRead(t *testing.T) {
	var plain, full winnowv1.AssembleRequest
	const rest = `"messages":[` + message + `],"filter":{"now":"2024-03-01"},"user":null}`
	err := errors.Join(
		Unmarshal([]byte(`{"ranking":{"mode":"Keyword"},"now":"2024-03-01",`+rest), &plain),
		Unmarshal([]byte(`{"ranking":{"mode":"SEARCH_MODE_KEYWORD"},"now":"2024-03-01T00:00:00Z",`+rest), &full),
	)
	if err != nil || !proto.Equal(&plain, &full) {
		t.Errorf("got %v, want %v (%v)", &plain, &full, err)
	}
}

func TestATimeKeepsItsZone(t *testing.T) {
	for body, want := range map[string]string{
		`{"asOf":"2024-03-01T20:00:00-08:00"}`:                    "2024-03-02T04:00 -08:00",
		`{"as_of":"2024-03-01T20:00:00-08:00","time_zone":"UTC"}`: "2024-03-02T04:00 UTC",
		`{"as_of":"2024-03-01 10:00","time_zone":"+01:00"}`:       "2024-03-01T09:00 +01:00",
		`{"as_of":"2024-03-01 10:00+02:00"}`:                      "2024-03-01T08:00 +02:00",
		`{"as_of":"2024-03-01"}`:                                  "2024-03-01T00:00 ",
		`{"as_of":"2024-03-01","time_zone":"+05:30"}`:             "2024-02-29T18:30 +05:30",
		`{"as_of":"2024-07-01","timeZone":"America/New_York"}`:    "2024-07-01T04:00 America/New_York",
	} {
		var r winnowv1.RecallRequest
		err := Unmarshal([]byte(body), &r)
		if got := r.AsOf.AsTime().Format("2006-01-02T15:04 ") + r.TimeZone; err != nil || got != want {
			t.Errorf("%s: got %q (%v), want %q", body, got, err, want)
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

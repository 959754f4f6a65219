package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

func TestDecode(t *testing.T) {
	type input struct {
		Text string   `json:"text"`
		N    int      `json:"n,omitempty"`
		On   bool     `json:"on,omitempty"`
		List []string `json:"list,omitempty"`
	}
	for given, want := range map[string]string{
		`{"text":"a","n":5,"on":true,"list":["b"]}`:            `{a 5 true [b]}`,
		`{"text":"a","n":" 5","on":"True","list":"[\"b\",7]"}`: `{a 5 true [b 7]}`,
		`{"text":404,"n":"#12","list":"['b', 'c']"}`:           `{404 12 false [b c]}`,
		`{"text":"[\"a\"]","n":5.0,"list":"[ab]*.go"}`:         `{["a"] 5 false [[ab]*.go]}`,
		`{"text":"null","n":null,"on":"","list":"null"}`:       `{null 0 false []}`,
		`"{\"text\":\"a\"}"`:                                   `{a 0 false []}`,
		`{"text":"a","n":"5.5"}`:                               `n must be a whole number, not "5.5"`,
		`{"text":"a","n":1e12}`:                                `n must be a whole number`,
		`{"text":"a","on":"maybe"}`:                            `on must be true or false`,
		`{"text":"a","list":[{}]}`:                             `list must be a list, each item a string`,
		`{"text":"a","limit":3}`:                               `there is no argument "limit", only ["list" "n" "on" "text"]`,
		`{"text":null}`:                                        `text is required`,
		``:                                                     `text is required`,
		`[1]`:                                                  `the arguments must be a JSON object`,
	} {
		in, err := decode[input](schemaOf[input](), json.RawMessage(given))
		got := fmt.Sprint(in)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}

// Every call of an agent pays for the tools, and Codex asks before it runs one that may write.
func TestToolsAreShortAndSayWhichOnlyRead(t *testing.T) {
	e := open(t, apptest.Start(t, apptest.Options{}), Options{})
	c, err := counter()
	check(t, err)
	tokens := c.Text(e.InitializeResult().Instructions)
	var readers []string
	for tool, err := range e.Tools(t.Context(), nil) {
		check(t, err)
		schema, err := json.Marshal(tool.InputSchema)
		check(t, err)
		tokens += c.Text(tool.Name + tool.Description + string(schema))
		if tool.Annotations.ReadOnlyHint {
			readers = append(readers, tool.Name)
		}
	}
	if got := strings.Join(readers, " "); got != "expand list_collections recall search" || tokens > 650 {
		t.Errorf("the tools take %d tokens, and these only read: %s", tokens, got)
	}
}

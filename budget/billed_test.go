package budget

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/winnow/winnow/chat"
)

// billedCase has the fields of all three published sets of billed requests.
type billedCase struct {
	Messages, Tools, Functions []json.RawMessage
	Message                    json.RawMessage
	System                     json.RawMessage `json:"system_message"`
	ToolChoice                 json.RawMessage `json:"tool_choice"`
	FunctionCall               json.RawMessage `json:"function_call"`
	ByModel                    map[string]int  `json:"prompt_tokens"`
	Tokens, Count              int
	CountOmni                  int `json:"count_omni"`
}

// TestCountsMatchWhatTheAPIBilled needs WINNOW_TEST_DATA to name a folder that
// holds token-counts/, or that folder itself.
func TestCountsMatchWhatTheAPIBilled(t *testing.T) {
	dir := os.Getenv("WINNOW_TEST_DATA")
	if dir == "" {
		t.Skip("WINNOW_TEST_DATA is not set")
	}
	if filepath.Base(dir) != "token-counts" {
		dir = filepath.Join(dir, "token-counts")
	}
	read := func(name string, into any) {
		data, err := os.ReadFile(filepath.Join(dir, name+".json"))
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"cookbook", "hmarr"} {
		var cases []billedCase
		read(name, &cases)
		for i, c := range cases {
			t.Run(fmt.Sprint(name, i), c.check)
		}
	}
	var groups map[string]map[string]billedCase
	read("pamelafox", &groups)
	for _, group := range groups {
		for name, c := range group {
			t.Run(name, c.check)
		}
	}
}

func (c billedCase) check(t *testing.T) {
	request := Request{ToolChoice: append(c.ToolChoice, c.FunctionCall...)}
	for _, raw := range append(c.Messages, c.Message, c.System) {
		if raw != nil {
			request.Messages = append(request.Messages, parseMessage(t, chat.OpenAI, string(raw)))
		}
	}
	for _, raw := range append(c.Tools, c.Functions...) {
		request.Tools = append(request.Tools, parseTool(t, chat.OpenAI, string(raw)))
	}
	billed := c.ByModel
	if billed == nil {
		billed = map[string]int{"gpt-3.5-turbo": c.Tokens + c.Count, "gpt-4o": c.CountOmni}
	}
	for model, want := range billed {
		if got := counterFor(t, model).Request(request); want > 0 && got != want {
			t.Errorf("%s: counted %d, billed %d", model, got, want)
		}
	}
}

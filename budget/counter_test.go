package budget

import (
	"testing"

	"github.com/winnow/winnow/chat"
)

func counterFor(t testing.TB, name string) *Counter {
	t.Helper()
	model, _ := LookupModel(name, nil)
	c, err := NewCounter(model)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parseMessage(t testing.TB, f chat.Format, raw string) chat.Message {
	t.Helper()
	m, err := chat.Parse(f, []byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func parseTool(t testing.TB, f chat.Format, raw string) chat.Tool {
	t.Helper()
	tool, err := chat.ParseTool(f, []byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

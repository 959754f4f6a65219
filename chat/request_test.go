package chat

import (
	"slices"
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	calls, user := must(t, OpenAI, openAICalls), New(OpenAI, User, "hi")
	answer := NewResults(OpenAI, []string{"a"}, "A")[0]
	call := must(t, Anthropic, anthropicCalls)
	result, text := NewResults(Anthropic, []string{"a"}, "A")[0], New(Anthropic, User, "hi")
	for i, test := range []struct {
		messages []Message
		want     string
	}{
		{[]Message{user, calls, answer, answer, calls, answer, answer, user}, ""},
		{[]Message{user, calls, answer}, "messages[1]: 1 of its calls"},
		{[]Message{calls, answer, user, answer}, "messages[0]: 1 of its calls"},
		{[]Message{calls, answer, answer, answer}, "messages[3]: the result"},
		{[]Message{text, call, result.Join(text)}, ""},
		{[]Message{text, call, text.Join(result)}, "messages[2]: tool results must come before"},
		{[]Message{text, call, text, result}, "messages[1]: 1 of its calls"},
	} {
		if err := Validate(test.messages); (err == nil) != (test.want == "") || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("case %d: got %v, want %q", i, err, test.want)
		}
	}
}

func TestMarkCache(t *testing.T) {
	const hour = `"cache_control":{"type":"ephemeral","ttl":"1h"}`
	result := NewResults(Anthropic, []string{"a"}, "A")[0]
	call := must(t, Anthropic, anthropicCalls)
	messages := []Message{New(Anthropic, System, "s"), New(Anthropic, User, "task"), call, result, call, result, call, result}
	marked := func(messages []Message, mark string) (at []int) {
		for i, m := range messages {
			if strings.Contains(m.String(), mark) {
				at = append(at, i)
			}
		}
		return at
	}
	got := MarkCache(messages, nil, 2)
	if at := marked(got, cacheKey); !slices.Equal(at, []int{0, 1, 5, 7}) || !got[7].WithoutCacheMarks().Equal(result) {
		t.Errorf("marked %v; the last is %s", at, got[7])
	}
	tool, _ := ParseTool(Anthropic, []byte(`{"name":"f",`+hour+`}`))
	messages[0], _ = ParseSystem([]byte(`[{"type":"text","text":"s",` + hour + `}]`))
	if at := marked(MarkCache(messages, []Tool{tool}, 2), hour); !slices.Equal(at, []int{0, 1, 7}) {
		t.Errorf("beside two of the caller's, marked %v", at)
	}
	// From the end of so many results, the provider would not find the previous call's prompt.
	wide := slices.Concat(messages[:7], slices.Repeat([]Message{result}, lookBack))
	if at := marked(MarkCache(wide, []Tool{tool}, 2), hour); !slices.Equal(at, []int{0, 5, len(wide) - 1}) {
		t.Errorf("after many results, marked %v", at)
	}
	if at := marked(MarkCache([]Message{New(OpenAI, User, "hi")}, nil, 1), cacheKey); at != nil {
		t.Error("marked a message in OpenAI's form")
	}
}

package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// A logMessage is a message put together from the several records that a log has for it.
type logMessage struct {
	Role    string `json:"role"`
	Content []any  `json:"content,omitempty"`
	Calls   []any  `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`

	location string
}

type object = map[string]any

func textBlock(text string) object { return object{"type": "text", "text": text} }

func functionCall(id, name, arguments string) object {
	return object{"id": id, "type": "function", "function": object{"name": name, "arguments": arguments}}
}

func (d *rawTranscript) add(messages []*logMessage) {
	for _, m := range messages {
		var b strings.Builder
		enc := json.NewEncoder(&b)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(m) // it holds only strings and valid JSON
		d.messages = append(d.messages, value{Result: gjson.Parse(b.String()), location: m.location})
	}
}

// fromClaudeCode reads the main conversation in the order written, as if Claude Code
// had not compacted it. A reply has a record for each block, all with its id, and
// the results of its calls may come between them.
func fromClaudeCode(records []value) rawTranscript {
	d := rawTranscript{Transcript: Transcript{Format: chat.Anthropic, Detected: chat.Anthropic}}
	records = slices.DeleteFunc(slices.Clone(records), func(r value) bool {
		// A synthetic reply is the program's own report of an error.
		return !r.Get("message.role").Exists() || r.Get("isCompactSummary").Bool() || r.Get("message.model").Str == "<synthetic>"
	})
	// A sub-agent's records are marked, in its parent's log and in its own.
	isSidechain := func(r value) bool { return r.Get("isSidechain").Bool() }
	if slices.ContainsFunc(records, func(r value) bool { return !isSidechain(r) }) {
		records = slices.DeleteFunc(records, isSidechain)
	}

	var messages []*logMessage
	replies := map[string]*logMessage{}
	seen := map[string]bool{}
	var results *logMessage // the message that the next result belongs in
	for _, r := range records {
		uuid := r.Get("uuid").Str
		message := r.Get("message")
		if seen[uuid] {
			continue
		}
		seen[uuid] = uuid != ""
		role := message.Get("role").Str
		id := message.Get("id").Str
		content := message.Get("content")
		isResult := content.Get("0.type").Str == "tool_result"

		m := replies[id]
		if isResult {
			m = results
		} else if n := len(messages); role == "user" && n > 0 && messages[n-1].Role == role {
			m = messages[n-1] // the program's own notices come apart from the request that they go with
		}
		if m == nil {
			m = &logMessage{Role: role, location: r.location}
			results = nil
			messages = append(messages, m)
			if isResult {
				results = m
			} else if id != "" {
				replies[id] = m
			}
			if role == "assistant" {
				d.Billed = append(d.Billed, Call{ID: id, Time: parseTime(r.Get("timestamp").Str), Reply: len(d.Billed)})
			}
		}
		// Only a reply's last record has all its output.
		if n := len(d.Billed); role == "assistant" && d.Billed[n-1].ID == id {
			if reply, _ := upstream.Read(d.Format, []byte(message.Raw)); reply.Input >= d.Billed[n-1].Input {
				d.Billed[n-1].Usage = reply.Usage
			}
		}
		for _, block := range content.Array() {
			if block.Type == gjson.String {
				m.Content = append(m.Content, textBlock(block.Str))
			} else {
				m.Content = append(m.Content, json.RawMessage(block.Raw))
			}
		}
		d.ID = cmp.Or(r.Get("sessionId").Str, d.ID)
		d.Folder = cmp.Or(d.Folder, r.Get("cwd").Str)
		d.Model = cmp.Or(message.Get("model").Str, d.Model)
	}
	d.Billed = slices.DeleteFunc(d.Billed, func(c Call) bool { return c.Input == 0 })
	d.add(slices.DeleteFunc(messages, func(m *logMessage) bool { return m.Content == nil }))
	return d
}

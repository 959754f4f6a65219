package client

import (
	"encoding/json"
	"fmt"
)

// Encode writes a provider's messages or tools as the JSON that requests hold.
// They may be an SDK's own types, maps or [json.RawMessage].
func Encode[T any](values []T) ([]string, error) {
	texts := make([]string, len(values))
	for i, value := range values {
		data, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("encode item %d: %w", i, err)
		}
		texts[i] = string(data)
	}
	return texts, nil
}

// Raw returns a reply's messages or tools in a form that is marshalled as the
// JSON it is. With openai-go, that sends every field, known to the SDK or not:
//
//	option.WithJSONSet("messages", client.Raw(prompt.Messages))
func Raw(texts []string) []json.RawMessage {
	values := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		values[i] = json.RawMessage(text)
	}
	return values
}

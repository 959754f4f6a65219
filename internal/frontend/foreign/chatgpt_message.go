package foreign

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// speech is what a person or ChatGPT said to the other in a message, if anything.
type speech struct {
	role    chat.Role
	text    string
	leftOut []string
}

func readMessage(m gjson.Result) speech {
	if !m.IsObject() {
		return speech{}
	}
	content := m.Get("content")
	s := speech{role: chat.Role(m.Get("author.role").Str)}
	var texts []string
	others := 0
	for _, part := range content.Get("parts").Array() {
		switch {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case part.Get("text").Type == gjson.String: // as the transcript of a voice is
			texts = append(texts, part.Get("text").Str)
		case part.IsObject():
			others++
		}
	}
	if len(texts) == 0 {
		texts = []string{content.Get("text").Str}
	}
	text := strings.Join(texts, "\n")
	if strings.TrimSpace(text) == "" {
		text = ""
	}
	kind := content.Get("content_type").Str
	if kind == "text" && text == "" && others == 0 && !m.Get("metadata.attachments.0").Exists() {
		return speech{} // every conversation has such placeholders
	}
	if why := whyNotSpeech(m, s.role, kind); why != "" {
		return speech{leftOut: []string{why}}
	}

	// An image is both a part and an attachment.
	for range max(others, int(m.Get("metadata.attachments.#").Int())) {
		s.leftOut = append(s.leftOut, "images, recordings and files")
	}
	if s.text = text; s.role == chat.Assistant {
		s.text = withoutMarkers(text)
	}
	if text == "" && s.leftOut == nil {
		s.leftOut = []string{"messages without text"}
	}
	return s
}

// whyNotSpeech names what a message is instead, or returns "".
func whyNotSpeech(m gjson.Result, role chat.Role, kind string) string {
	switch recipient := m.Get("recipient").Str; {
	case kind == "user_editable_context" || m.Get("metadata.is_user_system_message").Bool():
		return "copies of the custom instructions"
	case kind == "model_editable_context" || recipient == "bio":
		// The export has these even if the user has since deleted them.
		return "ChatGPT's notes to its own memory"
	case kind == "thoughts" || kind == "reasoning_recap" || m.Get("channel").Str == "analysis":
		return "messages of reasoning"
	case role == chat.ToolRole || role == chat.Assistant && recipient != "" && recipient != "all":
		return "tool calls and results"
	case role != chat.User && role != chat.Assistant || m.Get("metadata.is_visually_hidden_from_conversation").Bool():
		return "hidden and system messages"
	}
	return ""
}

var (
	// marker matches what ChatGPT draws as a citation or a widget: its kind and its arguments,
	// set off by characters for private use.
	marker = regexp.MustCompile(`( ?)\x{e200}([^\x{e200}-\x{e202}]*)\x{e202}?([^\x{e200}\x{e201}]*)\x{e201}`)
	// leftovers matches the citations of older models, and the bounds of what is cited.
	leftovers = regexp.MustCompile(`【\d+(?::\d+)?†[^】\n]*】|[\x{e200}-\x{e206}]`)
)

// withoutMarkers keeps of each marker the words that stand in the sentence.
func withoutMarkers(text string) string {
	text = marker.ReplaceAllStringFunc(text, func(found string) string {
		m := marker.FindStringSubmatch(found)
		switch space, kind, arguments := m[1], m[2], m[3]; {
		case strings.HasSuffix(kind, "entity"):
			return space + gjson.Get(arguments, "1").Str
		case kind == "url":
			label, _, _ := strings.Cut(arguments, "\ue202")
			return space + label
		}
		return ""
	})
	return strings.TrimSpace(leftovers.ReplaceAllString(text, ""))
}

package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/chat"
)

// maxQuestion is as much of a message as is searched for.
const maxQuestion = 8 << 10

// notice matches a part that is all one element, perhaps under a heading. That is how agents
// put their own words in a user's message: the project's rules, git's status, the date.
var notice = regexp.MustCompile(`(?s)^\s*(?:# [^\n]*\n+)?<[\w-]+[^>]*>.*</[\w-]+>\s*$`)

// ownWords returns what the user wrote of a message, and whether it has anything else.
func ownWords(m chat.Message) (words string, hasNotices bool) {
	var texts []string
	for _, part := range m.Parts() {
		if notice.MatchString(part.Text) {
			hasNotices = true
		} else if part.Kind == chat.TextPart {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n"), hasNotices
}

// withoutNotices leaves out what every run repeats, and no later one should recall.
func withoutNotices(m chat.Message) chat.Message {
	if m.Role() != chat.User || len(m.Results()) > 0 {
		return m
	}
	switch words, hasNotices := ownWords(m); {
	case !hasNotices:
		return m
	case words == "":
		return chat.Message{}
	default:
		return chat.New(m.Format(), chat.User, words)
	}
}

// question returns the user's latest words.
func question(messages []chat.Message) string {
	for _, m := range slices.Backward(messages) {
		if !m.FromUser() {
			continue
		}
		if words, _ := ownWords(m); words != "" {
			return strings.ToValidUTF8(words[:min(len(words), maxQuestion)], "")
		}
	}
	return ""
}

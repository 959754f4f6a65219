// Package upstream reads what a model's provider answers, for the proxy and the agent:
// the reply in each wire form, whole or streamed, and what its usage says of Winnow's counts.
// It also runs the calls in which their models write summaries.
package upstream

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// Reply is a model's whole answer.
type Reply struct {
	// Messages has the JSON of one message or, in the Responses form, of any number of items.
	Messages []string
	// CutOff says that the answer reached the model's limit before it ended.
	CutOff bool
	// Halted says that the model declined to answer, or that a filter or a full window stopped it.
	Halted bool
	Usage
}

// Usage is the provider's count of a call's tokens.
type Usage struct {
	// Input is zero if the provider reported none. Cached is a part of it.
	Input, Cached, Output int
	// Written is the part of Input that went to the cache at a higher price, and
	// WrittenForAnHour the part of that which is kept longer, at a higher one still.
	Written, WrittenForAnHour int
	// Reworked says that Input is not the size of the prompt that was sent, since the
	// provider ran tools of its own, or edited the context.
	Reworked bool
}

// A form is how one API lays out its replies.
type form struct {
	read         func(body gjson.Result) (Reply, bool)
	newCollector func() collector
	lastEvent    string // if it is not JSON
}

// A collector puts together the body that a reply would have had without streaming.
type collector interface {
	// add returns the text that an event adds for people to read, and the state that it shows.
	add(event gjson.Result) (text string, state State)
	body() string
}

var forms = map[chat.Format]form{
	chat.OpenAI:    {readCompletion, func() collector { return new(completionCollector) }, "[DONE]"},
	chat.Anthropic: {readMessage, func() collector { return new(messageCollector) }, ""},
	chat.Responses: {readResponse, func() collector { return new(responseCollector) }, ""},
}

// Read returns the reply in a body that was not streamed, if it holds a finished one.
func Read(format chat.Format, body []byte) (Reply, bool) {
	if !json.Valid(body) {
		return Reply{}, false
	}
	return forms[format].read(gjson.Parse(strings.ToValidUTF8(string(body), "\uFFFD")))
}

// State says how far a stream has come.
type State int

// The states, in the order in which they come.
const (
	Arriving State = iota
	Answered       // the messages are whole, but the usage may still follow
	Ended
	Failed // the provider sent an error in place of the rest
)

// Stream reads a reply from its server-sent events.
type Stream struct {
	format    chat.Format
	collector collector
	state     State
}

// NewStream returns a stream that has had no event.
func NewStream(format chat.Format) *Stream {
	return &Stream{format: format, collector: forms[format].newCollector()}
}

// Add takes one event's data, and returns the text that it adds for people to read.
func (s *Stream) Add(data string) (text string) {
	data = strings.TrimSpace(data)
	switch {
	case s.state >= Ended:
	case data != "" && data == forms[s.format].lastEvent:
		s.state = Ended
	case !json.Valid([]byte(data)):
	case gjson.Get(data, "error").Type != gjson.Null:
		s.state = Failed
	default:
		var state State
		text, state = s.collector.add(gjson.Parse(data))
		s.state = max(s.state, state)
	}
	return text
}

// State returns how far the stream has come.
func (s *Stream) State() State { return s.state }

// Reply returns what [Read] would have of the same reply unstreamed, once it is whole.
func (s *Stream) Reply() (Reply, bool) {
	if s.state != Answered && s.state != Ended {
		return Reply{}, false
	}
	return Read(s.format, []byte(s.collector.body()))
}

// Usage returns what has been reported so far. Only Anthropic counts a prompt before the reply ends.
func (s *Stream) Usage() Usage {
	if c, ok := s.collector.(*messageCollector); ok {
		return messageUsage(gjson.Parse(c.message.get("usage").String()))
	}
	return Usage{}
}

// unboundThinking is Anthropic's wording, which gateways pass on.
var unboundThinking = regexp.MustCompile(`(?i)thinking.*bound to a different conversation`)

// RefusesThinking reports whether an error's body says that a prompt's thinking was made
// after other bytes than now stand before it.
func RefusesThinking(body string) bool { return unboundThinking.MatchString(body) }

func count(value gjson.Result, path string) int { return int(value.Get(path).Int()) }

// hasItems reports whether value is a list that is not empty.
func hasItems(value gjson.Result) bool { return value.IsArray() && value.Get("0").Exists() }

// ranTools reports whether a usage counts any call of the provider's own tools.
func ranTools(usage gjson.Result) bool {
	for _, calls := range usage.Get("server_tool_use").ForEach {
		if calls.Int() > 0 {
			return true
		}
	}
	return false
}

package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Format names a wire form: the JSON in which one API takes messages and tools.
type Format string

// The forms that this package reads and writes.
const (
	OpenAI    Format = "openai"
	Anthropic Format = "anthropic"
	Responses Format = "responses" // OpenAI's Responses API; a Message is one item of its input
)

// forms lists the wire forms. To add one, implement [form], list it here, and
// give it a sample in the conformance test.
var forms = []form{openAI{}, anthropic{}, responses{}}

// A form is all that differs between wire forms. Implementations hold no state.
// Where a method has an exported namesake, that one states the contract.
type form interface {
	format() Format
	codec
	editor
	layout
	billing
}

// A codec reads and writes a form's JSON.
type codec interface {
	// readMessage and readTool fill in the parsed view, and report faults to o.
	readMessage(m *Message, o object)
	readTool(t *Tool, o object)
	// recognizes reports whether a request's JSON shows that it is in this form.
	recognizes(system string, messages, tools []string) bool

	textJSON(role Role, text string) string
	resultsJSON(callIDs []string, text string) []string
	answer(m Message, callID, text string) Message
	toolJSON(name, description, schema string) string
}

// An editor returns changed copies of a message, and leaves the rest of its JSON as it was.
type editor interface {
	withText(m Message, text string) Message
	withArguments(m Message, edit func(string) string) Message
	withPreface(m Message, text string) Message
	withPostscript(m Message, text string) Message
	withoutCacheMarks(m Message) Message
	hasThinking(m Message) bool
	withoutThinking(m Message) Message
	// split is given only messages that hold results.
	split(m Message) (results []Message, rest Message)
	join(m Message, others []Message) Message
}

// A layout holds the rules for arranging messages in a request.
type layout interface {
	fields() (messages, system string)
	parseSystem(raw []byte) (Message, error)
	splitSystem(messages []Message) (system []byte, rest []Message)
	hoistInstructions(messages []Message) []Message
	addInstruction(instructions []Message, m Message) []Message
	tenure(m Message) Tenure
	running(m Message) int
	bridge(before, after []Message) Role
	joinsResults() bool
	takesLateResults() bool
	continues(previous, m Message) bool
	mayContinue(m Message) bool
	// resultsFirst reports whether none of m's results follows other content.
	resultsFirst(m Message) bool
	hasCacheMarks() bool
	// These two may write to messages.
	insertText(messages []Message, at int, text string) []Message
	markCache(messages []Message, c Caching) []Message
}

// billing says what the provider adds to a prompt's own tokens.
type billing interface {
	callFraming(calls, results int) int
	toolTokens(tools []Tool, choice []byte, count func(string) int) int
	sharedTokens(system Message, count func(string) int) int
}

// form is the one place where a format is told from another. An unknown format,
// such as the zero Message's, gets the first form; parsing refuses it.
func (f Format) form() form {
	for _, candidate := range forms {
		if candidate.format() == f {
			return candidate
		}
	}
	return forms[0]
}

// Formats returns the formats that this package knows.
func Formats() []Format {
	formats := make([]Format, len(forms))
	for i, f := range forms {
		formats[i] = f.format()
	}
	return formats
}

// Check returns an [*FieldError] unless f is one of [Formats].
func (f Format) Check() error {
	if f.form().format() == f {
		return nil
	}
	var names []string
	for _, known := range Formats() {
		names = append(names, strconv.Quote(string(known)))
	}
	return &FieldError{"format", fmt.Sprintf("must be %s, not %.40q", strings.Join(names, " or "), f)}
}

// DetectFormat returns the format that a request shows itself to be in, given the JSON
// of its system field ("" if it has none), its messages and its tools. It returns
// "" if nothing in them rules out [OpenAI], the usual default.
func DetectFormat(system string, messages, tools []string) Format {
	// Later forms are asked first, since their signs are the more particular.
	for _, f := range slices.Backward(forms) {
		if f.recognizes(system, messages, tools) {
			return f.format()
		}
	}
	return ""
}

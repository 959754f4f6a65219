// Package transcript reads saved conversations: OpenAI's and Anthropic's JSON, as
// one value or as JSON Lines, and the logs that Claude Code, Codex and opencode write.
package transcript

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/winnow/winnow/chat"
)

// maxBytes bounds a file once unpacked, since it is held in memory.
const maxBytes = 1 << 30

// ErrNoConversation is the error for sound JSON that is about something else.
var ErrNoConversation = errors.New(`it holds no conversation: give a list of messages, an object with "messages" or "input", or a log of Claude Code or Codex`)

// Transcript is one conversation.
type Transcript struct {
	ID, Model string // if the file names them
	Format    chat.Format
	// Detected is Format if the file shows that no other would do, and otherwise "".
	Detected chat.Format
	// Messages begins with the request's system or instructions field, if there is one.
	Messages []chat.Message
	Tools    []chat.Tool
	// Billed is what the provider reported for each call, where a log records it.
	Billed []Call
	// Folder is where the agent worked, if a log says.
	Folder string
}

// Load reads a file, which is gzipped if its name ends in ".gz".
func Load(path string, format chat.Format) ([]Transcript, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	transcripts, err := Read(r, format)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return transcripts, nil
}

// Read returns one conversation or more. Unless format is given, messages are taken
// to be in OpenAI's form if nothing in them belongs to another.
func Read(r io.Reader, format chat.Format) ([]Transcript, error) {
	values, err := decode(r)
	if err != nil {
		return nil, err
	}
	return fromValues(values, format)
}

// fromValues takes at least one.
func fromValues(values []value, format chat.Format) (_ []Transcript, err error) {
	if only := values[0]; len(values) == 1 && only.Get("0").IsObject() && !only.Get("#.role|0").Exists() && !only.Get("#.call_id|0").Exists() {
		values = only.items("") // runs or a log's records, saved as one list
	}
	has := func(path string) bool {
		return slices.ContainsFunc(values, func(v value) bool { return v.Get(path).Exists() })
	}
	var raws []rawTranscript
	switch {
	case values[0].IsArray() || has("messages"):
		for _, v := range values {
			raws = append(raws, fromRequest(v, format))
		}
	case has("role") || has("call_id"):
		raws = []rawTranscript{{messages: values, Transcript: Transcript{Format: format}}}
	case has("message.role"):
		raws = []rawTranscript{fromClaudeCode(values)}
	case has("payload.role"):
		raws = []rawTranscript{fromCodex(values, format)}
	case has("input.#.role|0"), has("input") && has("model"):
		for _, v := range values {
			raws = append(raws, fromResponses(v))
		}
	default:
		return nil, ErrNoConversation
	}
	transcripts := make([]Transcript, len(raws))
	for i, d := range raws {
		if transcripts[i], err = d.parse(); err != nil {
			return nil, err
		}
	}
	return transcripts, nil
}

// A value is some JSON, and where in the file it is.
type value struct {
	gjson.Result
	location string // such as "line 12: messages[3]"
	line     int
}

// items returns the members of a field that is a list or, given no field, of v.
func (v value) items(field string) (values []value) {
	list := v.Result
	if field != "" {
		list = v.Get(field)
	}
	_, path, nested := strings.Cut(v.location, ": ")
	if nested {
		path += ": "
	}
	line, counted := v.line, 0
	for i, item := range list.Array() {
		if start := item.Index - v.Index; start > counted && start < len(v.Raw) {
			line += strings.Count(v.Raw[counted:start], "\n")
			counted = start
		}
		values = append(values, value{item, fmt.Sprintf("line %d: %s%s[%d]", line, path, field, i), line})
	}
	return values
}

func readAll(r io.Reader) ([]byte, error) {
	// The decoder drops a byte order mark, and reads UTF-16 if it finds one.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is over the limit of %d GB", maxBytes>>30)
	}
	return data, err
}

// decode returns the file's values, of which there is at least one.
func decode(r io.Reader) ([]value, error) {
	data, err := readAll(r)
	if err != nil {
		return nil, err
	}
	var values []value
	line := 1
	counted := 0
	lineAt := func(offset int) string {
		line += bytes.Count(data[counted:offset], []byte("\n"))
		counted = offset
		return fmt.Sprint("line ", line)
	}
	for dec := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		err := dec.Decode(&raw)
		start := len(data) - len(bytes.TrimLeft(data[int(dec.InputOffset())-len(raw):], " \t\r\n"))
		switch {
		case errors.Is(err, io.EOF) && len(values) == 0:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return values, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("%s: the JSON that starts here is cut off", lineAt(start))
		case err != nil:
			// Unlike a decoder's, this offset counts from a known place.
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data[start:], &raw)); ok {
				start += int(syntax.Offset) - 1
			}
			return nil, fmt.Errorf("%s: not JSON: %w", lineAt(start), err)
		case !utf8.Valid(raw):
			for line := range bytes.Lines(raw) {
				if !utf8.Valid(line) {
					break
				}
				start += len(line)
			}
			return nil, fmt.Errorf("%s: not valid UTF-8: save the file as UTF-8", lineAt(start))
		}
		location := lineAt(start)
		values = append(values, value{gjson.ParseBytes(raw), location, line})
	}
}

// A rawTranscript is a transcript whose JSON has yet to be parsed.
type rawTranscript struct {
	Transcript
	location        string
	system          gjson.Result
	messages, tools []value
}

// fromRequest reads a list of messages, or a request's body.
func fromRequest(v value, format chat.Format) rawTranscript {
	d := rawTranscript{Transcript: Transcript{Format: format}, location: v.location + ": "}
	if v.IsArray() {
		d.messages = v.items("")
		return d
	}
	d.ID = v.Get("id").String()
	d.Model = v.Get("model").Str
	d.system = v.Get("system")
	d.messages = v.items("messages")
	d.tools = v.items("tools")
	return d
}

// fromResponses reads the body of a request to the Responses API.
func fromResponses(v value) rawTranscript {
	d := fromRequest(v, chat.Responses)
	d.Detected = d.Format
	d.system = v.Get("instructions")
	d.messages = v.items("input")
	if input := v.Get("input"); input.Type == gjson.String {
		d.messages[0].Result = gjson.Parse(`{"role":"user","content":` + input.Raw + `}`)
	}
	return d
}

func (d rawTranscript) parse() (Transcript, error) {
	t := d.Transcript
	if len(d.messages) == 0 {
		return t, fmt.Errorf("%sthere are no messages", d.location)
	}
	if t.Format == "" {
		t.Detected = d.detect()
		t.Format = cmp.Or(t.Detected, chat.OpenAI)
	}
	if d.system.Type != gjson.Null {
		system, err := cmp.Or(t.Detected, chat.Anthropic).ParseSystem([]byte(d.system.Raw))
		if err != nil {
			_, field := t.Format.Fields()
			return t, fmt.Errorf("%s%s: %w", d.location, field, err)
		}
		t.Messages = append(t.Messages, system)
	}
	for _, v := range d.messages {
		m, err := chat.Parse(t.Format, []byte(v.Raw))
		if err != nil {
			return t, fmt.Errorf("%s: %w", v.location, err)
		}
		t.Messages = append(t.Messages, m)
	}
	for _, v := range d.tools {
		tool, err := chat.ParseTool(t.Format, []byte(v.Raw))
		if err != nil {
			return t, fmt.Errorf("%s: %w", v.location, err)
		}
		t.Tools = append(t.Tools, tool)
	}
	return t, nil
}

func (d rawTranscript) detect() chat.Format {
	system := ""
	if d.system.Type != gjson.Null {
		system = d.system.Raw
	}
	return chat.DetectFormat(system, rawJSON(d.messages), rawJSON(d.tools))
}

func rawJSON(values []value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Raw
	}
	return texts
}

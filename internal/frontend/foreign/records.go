package foreign

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// envelopes are the fields in which exports list their records.
var envelopes = []string{"results", "memories", "records", "conversations", "data"}

// maxDepth is well beyond a list of pages of results.
const maxDepth = 16

// A record is the fields of a conversation or a memory.
type record map[string]gjson.Result

// get returns the first of some fields that is there and not null.
func (r record) get(names ...string) gjson.Result {
	for _, name := range names {
		if r[name].Type != gjson.Null {
			return r[name]
		}
	}
	return gjson.Result{}
}

// A scanner finds the records in JSON: alone, in lists or in envelopes, in one value or
// in many one after another.
type scanner struct {
	*json.Decoder
	converter *Converter
	// user is whose the memories are that do not say.
	user string
	// unknown counts the values that are neither records nor hold any.
	unknown int
}

func (c *Converter) addJSON(ctx context.Context, r io.Reader) error {
	s := scanner{Decoder: json.NewDecoder(r), converter: c}
	before := c.records
	var err error
	for err == nil && s.More() {
		err = s.value(ctx, "", 0)
	}
	if err == nil { // More hides a failure to read, and a stray bracket
		if _, err = s.Token(); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	switch _, malformed := errors.AsType[*json.SyntaxError](err); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("its JSON is cut short")
	case malformed && s.InputOffset() == 0:
		return errors.New("it is neither JSON nor a zip, as the exports of Winnow, ChatGPT and mem0 are")
	case malformed:
		return fmt.Errorf("it is not valid JSON after byte %d: %w", s.InputOffset(), err)
	case err != nil:
		return err
	case c.records == before && s.unknown > 0:
		return ErrUnknown
	}
	c.leaveOut("entries that are neither conversations nor memories", s.unknown)
	return nil
}

// value reads the next value, which lies in the envelope of that name, if any.
func (s *scanner) value(ctx context.Context, envelope string, depth int) error {
	token, err := s.Token()
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case depth > maxDepth:
		return ErrUnknown
	case token == json.Delim('{'):
		err = s.object(ctx, envelope, depth)
	case token == json.Delim('['):
		for err == nil && s.More() {
			err = s.value(ctx, envelope, depth+1)
		}
	default:
		s.unknown++
		return nil
	}
	if err == nil {
		_, err = s.Token() // the closing bracket
	}
	return err
}

func (s *scanner) object(ctx context.Context, envelope string, depth int) error {
	r, encloses := record{}, false
	for s.More() {
		token, err := s.Token()
		if err != nil {
			return err
		}
		if key := fmt.Sprint(token); slices.Contains(envelopes, key) {
			encloses = true
			err = s.value(ctx, key, depth+1)
		} else {
			var raw json.RawMessage
			err = s.Decode(&raw)
			r[key] = gjson.ParseBytes(raw)
		}
		if err != nil {
			return err
		}
	}

	c := s.converter
	switch {
	case r["mapping"].IsObject():
		c.records++
		return c.addConversation(r)
	case r["memory"].Type == gjson.String, envelope == "memories" && r["content"].Type == gjson.String:
		c.records++
		return c.addMemory(r, s.user)
	case encloses:
		c.promised = max(c.promised, int(r["count"].Int()))
		c.leaveOut("relations of mem0's graph", int(r["relations"].Get("#").Int()))
	default:
		return s.byUser(ctx, r, depth)
	}
	return nil
}

// byUser reads an object as a script writes it that calls get_all for each user, with
// the results under their names. A lone memory under a name is no such result: the
// name may be its id, or the file may be some program's settings.
func (s *scanner) byUser(ctx context.Context, r record, depth int) error {
	before := s.converter.records
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if r[name].Get("memory").Exists() {
			continue
		}
		inner := scanner{Decoder: json.NewDecoder(strings.NewReader(r[name].Raw)), converter: s.converter, user: name}
		if err := inner.value(ctx, "", depth+1); err != nil && !errors.Is(err, ErrUnknown) {
			return err
		}
	}
	if s.converter.records == before {
		s.unknown++
	}
	return nil
}

// timeOf reads seconds or milliseconds since 1970, or a time as ISO 8601 or Python writes
// it, which is in UTC unless it names a zone. It returns zero for anything else.
func timeOf(value gjson.Result) time.Time {
	const maxSeconds = 1e11 // in the year 5138; as milliseconds, in 1973
	switch n := value.Num; {
	case n > 0 && n < maxSeconds:
		return time.UnixMicro(int64(n * 1e6)).UTC()
	case n > 0 && n < 1000*maxSeconds:
		return time.UnixMilli(int64(n)).UTC()
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(value.Str, " ", "T", 1)); err == nil {
			return t
		}
	}
	return time.Time{}
}

package foreign

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxFactBytes is the service's limit on a fact's text, and on its metadata.
const maxFactBytes = 8192

// spellings has the names that mem0's TypeScript clients give to fields.
var spellings = map[string]string{
	"userId": "user_id", "agentId": "agent_id", "appId": "app_id", "runId": "run_id", "actorId": "actor_id",
	"createdAt": "created_at", "updatedAt": "updated_at", "expirationDate": "expiration_date", "replacedBy": "replaced_by",
}

// addMemory converts a memory to a fact of its user, or else of its agent or app.
func (c *Converter) addMemory(r record, user string) error {
	for theirs, ours := range spellings {
		r[ours] = r.get(ours, theirs)
	}
	// The migration script leaves the expiry among the metadata.
	expiry := r.get("expiration_date")
	if expiry.Type == gjson.Null {
		expiry = r["source_payload"].Get("expiration_date")
	}
	fact := line{
		Text:    strings.TrimSpace(r.get("memory", "content").Str),
		Time:    cmp.Or(timeOf(r["updated_at"]), timeOf(r["created_at"])), // an update rewrites the text
		Expires: timeOf(expiry),
	}
	if len(expiry.Str) == len(time.DateOnly) && !fact.Expires.IsZero() {
		fact.Expires = fact.Expires.AddDate(0, 0, 1) // mem0 keeps it through that day
	}
	switch {
	case r["event"].Str == "DELETE" || r["state"].Str == "deleted":
		c.leaveOut("deleted memories", 1)
		return nil
	case r["replaced_by"].Str != "": // get_all returns these beside what is true now
		c.leaveOut("memories that a later one replaced", 1)
		return nil
	case !fact.Expires.IsZero() && fact.Expires.Before(time.Now()):
		c.leaveOut("expired memories", 1)
		return nil
	case fact.Time.IsZero() && r["created_at"].String() != "":
		c.leaveOut("times that could not be read", 1)
	}
	if fact.Metadata = metadataOf(r); len(fact.Metadata) > maxFactBytes {
		fact.Metadata = nil
		c.leaveOut("metadata of over 8,192 bytes", 1)
	}
	return c.addFact(cmp.Or(r["user_id"].String(), user, r["agent_id"].String(), r["app_id"].String()), fact)
}

// metadataOf returns a memory's metadata with mem0's own labels, so that recall can filter by both.
func metadataOf(r record) json.RawMessage {
	fields := map[string]json.RawMessage{}
	for _, name := range []string{"categories", "agent_id", "app_id", "run_id", "actor_id"} {
		if value := r[name]; value.String() != "" && len(value.Array()) > 0 {
			fields[name] = []byte(value.Raw)
		}
	}
	if r["metadata"].IsObject() {
		for name, value := range r["metadata"].ForEach {
			fields[name.Str] = []byte(value.Raw)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	data, _ := json.Marshal(fields) // the decoder has checked each value
	return []byte(strings.ToValidUTF8(string(data), "\uFFFD"))
}

func (c *Converter) addFact(user string, fact line) error {
	switch {
	case fact.Text == "":
		c.leaveOut("memories without text", 1)
	case len(fact.Text) > maxFactBytes:
		c.leaveOut("memories of over 8,192 bytes", 1)
	default:
		fact.Type, fact.Source, fact.Time = "fact", "mem0", cmp.Or(fact.Time, c.undated)
		return c.spool.write(user, fact)
	}
	return nil
}

// addProfile converts an export that follows a schema of the user's own.
func (c *Converter) addProfile(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if !json.Valid(data) || !gjson.ParseBytes(data).IsObject() {
		return errors.New("a profile must be one JSON object")
	}
	return c.addFields("", gjson.ParseBytes(data))
}

// addFields makes a fact of each field, under its path as the key, so that a later
// export supersedes it. Each object in a list is a fact without a key.
func (c *Converter) addFields(path string, value gjson.Result) error {
	var facts []line
	switch {
	case value.IsObject():
		for name, field := range value.ForEach {
			if err := c.addFields(strings.TrimPrefix(path+"."+name.Str, "."), field); err != nil {
				return err
			}
		}
	case value.IsArray() && value.Get("0").IsObject():
		for _, item := range value.Array() {
			facts = append(facts, line{Text: inWords(item)})
		}
	default:
		facts = []line{{Key: path, Text: inWords(value)}}
	}
	for _, fact := range facts {
		if fact.Text == "" {
			c.leaveOut("empty fields", 1)
			continue
		}
		fact.Text = labels.Replace(path) + ": " + fact.Text
		if err := c.addFact("", fact); err != nil {
			return err
		}
	}
	return nil
}

var labels = strings.NewReplacer("_", " ", ".", ", ")

// inWords writes a value without JSON's punctuation, and without its empty parts.
func inWords(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return strings.TrimSpace(value.String())
	}
	var parts []string
	for name, part := range value.ForEach {
		if text := inWords(part); text != "" && value.IsObject() {
			parts = append(parts, labels.Replace(name.Str)+" "+text)
		} else if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ", ")
}

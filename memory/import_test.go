package memory_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const oddMessage = `{"content":"a <b> & \u00e9 quokka","role":"user","id":12345678901234567890,"z":null}`

// fill stores some of everything, and returns its export.
func (p person) fill() string {
	p.t.Helper()
	timed := strings.Replace(oddMessage, "{", `{"time":"2020-05-01T23:30:00-07:00","pinned":true,`, 1)
	p.do("append", fields{"session": "s", "messages": []json.RawMessage{[]byte(timed)}})
	p.say("s", "a gap", "the third", "a last gap")
	p.do("forget", fields{"ids": strings.Split(p.recall("gap", "id"), " | ")})
	p.do("append", fields{"session": "claude", "format": "anthropic", "messages": []fields{{"role": "user", "content": "hello"}}})
	p.setStage("one")
	p.do("checkpoints/save", fields{"session": "s", "name": "c", "data": []int{1}})
	p.say("s", "cut off")
	p.do("sessions/fork", fields{"session": "s", "fork": "f"})
	p.do("checkpoints/restore", fields{"session": "s", "name": "c"})
	p.do("tasks/update", fields{"session": "unstarted", "state": fields{"goal": "g"}})
	p.remember("Paris", "city", 2010)
	p.remember("Paris", "city", 2012)
	berlin := p.remember("Berlin", "city", 2011)
	p.do("facts/restore", fields{"id": berlin})
	p.do("remember", fields{"text": "Ada", "pinned": true, "source": "form", "expires": newYear(2999)})
	return p.export()
}

func TestAnExportComesBackWholeAndOnlyOnce(t *testing.T) {
	t.Parallel()
	from, to := newPerson(t), newPerson(t)
	export := from.fill()
	for _, want := range []string{oddMessage, `"time":"2020-05-01T23:30:00-07:00"`, `"length":4`, `"withdrawn":true`} {
		if !strings.Contains(export, want) {
			t.Errorf("the export lacks %s:\n%s", want, export)
		}
	}
	for _, want := range [][]int32{{4, 9, 3, 3, 1}, {0, 0, 0, 0, 0}} {
		added, err := to.as("").load(export)
		to.check(err)
		to.same([]int32{added.Sessions, added.Turns, added.Facts, added.Tasks, added.Checkpoints}, want)
		to.same(to.export(), export)
	}
	to.same(to.history(), from.history())
	to.same(to.recall("quokka", "session"), "s")

	from.say("s", "a later turn")
	_, err := to.load(from.export())
	to.check(err)
	to.same(to.export(), from.export())
	to.same(to.do("forget", fields{"ids": []string{to.recall("quokka", "id")}}).Get("turns").Int(), int64(3))
	to.same(to.do("forget", fields{"session": "s"}).Get("sessions").Int(), int64(3))
}

func TestAnExportIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	export := p.fill()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(export)
	p.check(err)
	for _, saved := range []string{"\ufeff" + export, strings.ReplaceAll(export, "\n", " \r\n\r\n"), strings.Replace(strings.TrimSpace(export), "01T23", "01 23", 1), wide} {
		p.do("forget", fields{"all": true})
		_, err := p.load(saved)
		p.check(err)
		p.same(p.export(), export)
	}
}

func TestABadLineIsNamedAndNothingIsStored(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.say("old", "as it was")
	before := p.export()
	const at = `"time":"2020-01-01T00:00:00Z"`
	const good = `{"type":"fact","text":"fine",` + at + "}\n\n" + `{"type":"session","session":"old","format":"openai"}` + "\n"
	for bad, cause := range map[string]string{
		`{"type":"fact","text":"cut`:                                      "not one whole JSON object",
		`{"type":"fact","text":"` + "\xe9" + `",` + at + `}`:              "not UTF-8",
		`{"type":"session","session":"x","format":"openai","parent":"x"}`: "parent:",
		`{"type":"copy","session":"old","of":"old","position":0}`:         "position:",
		`{"type":"note"}`:                                                                   "type:",
		`{"type":"fact","txt":"x"}`:                                                         `unknown field "txt"`,
		`{"type":"fact","text":7}`:                                                          "text: it cannot be a JSON number",
		`{"type":"fact","text":"x"}`:                                                        "time: it is required",
		`{"type":"fact","text":"x","time":"1/2/2020"}`:                                      "is not a time",
		`{"type":"fact","text":"x","session":"old",` + at + `}`:                             "no earlier line holds",
		`{"type":"user","version":2}`:                                                       "use a newer Winnow",
		`{"type":"turn","session":"new",` + at + `}`:                                        `declares "new"`,
		`{"type":"turn","session":"old","position":-1}`:                                     "must be from 0",
		`{"type":"turn","session":"old","position":0,` + at + `,"message":{"content":"x"}}`: "message: role",
		`{"type":"turn","session":"old","position":0,` + at + `,"message":{"role":"user","content":"x"}}`: "stored already, and differs",
	} {
		if _, err := p.load(good + bad); err == nil || !strings.Contains(err.Error(), "line 4: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want line 4 and %q", bad, err, cause)
		}
	}
	p.same(p.export(), before)
}

package foreign

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// convert returns each user's converted lines in brief, and then what was left out.
func convert(t *testing.T, c *Converter, in io.Reader) (got []string) {
	t.Helper()
	defer c.Close()
	if own, err := c.Add(t.Context(), in); err != nil {
		return []string{"error: " + err.Error()}
	} else if own != nil {
		return []string{"own: " + string(must(io.ReadAll(own)))}
	}
	for _, user := range c.Users() {
		for decoder := json.NewDecoder(c.Export(user)); decoder.More(); {
			var l line
			if err := decoder.Decode(&l); err != nil {
				t.Fatal(err)
			}
			switch l.Type {
			case "session":
				got = append(got, l.Session)
			case "turn":
				var m struct{ Role, Content string }
				if err := json.Unmarshal(l.Message, &m); err != nil {
					t.Fatal(err)
				}
				got = append(got, fmt.Sprintf("%d at %d %s: %s", *l.Position, l.Time.Unix(), m.Role, m.Content))
			default:
				text := fmt.Sprintf("%s %s %s %s %s", user, l.Time.Format(time.RFC3339), l.Key, l.Text, l.Metadata)
				if !l.Expires.IsZero() {
					text += " until " + l.Expires.Format(time.DateOnly)
				}
				got = append(got, strings.Join(strings.Fields(text), " "))
			}
		}
	}
	return append(got, c.LeftOut()...)
}

func expect(t *testing.T, in string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, convert(t, &Converter{}, strings.NewReader(in))); diff != "" {
		t.Errorf("%.80s (-want +got):\n%s", in, diff)
	}
}

func said(id, parent, role string, at int, text string) string {
	return fmt.Sprintf(`%q: {"parent": %q, "message": {"author": {"role": %q}, "create_time": %d, "content": {"content_type": "text", "parts": [%q]}}}`,
		id, parent, role, at, text)
}

func conversation(id, current string, nodes ...string) string {
	return fmt.Sprintf(`{"id": %q, "title": null, "create_time": 5.5, "current_node": %q, "mapping": {"root": {"parent": null, "message": null}, %s}}`,
		id, current, strings.Join(nodes, ", "))
}

func TestTheShownBranchKeepsItsPositionsThroughEdits(t *testing.T) {
	nodes := []string{said("b", "a", "assistant", 9, "Paris it is."), said("a", "root", "user", 10, "I live in Paris.")}
	expect(t, conversation("x", "b", nodes...), "chatgpt-x", "0 at 10 user: I live in Paris.", "1 at 10 assistant: Paris it is.")

	nodes = append(nodes, said("c", "root", "user", 20, "I live in Porto."), said("d", "c", "assistant", 21, "Porto."), said("e", "c", "assistant", 22, "Oporto."))
	const replaced = "left out messages that an edit or a regeneration replaced: 3"
	expect(t, conversation("x", "d", nodes...), "chatgpt-x", "2 at 20 user: I live in Porto.", "3 at 21 assistant: Porto.", replaced)
	expect(t, conversation("x", "gone", nodes...), "chatgpt-x", "2 at 20 user: I live in Porto.", "4 at 22 assistant: Oporto.", replaced)

	loop := conversation("y", "a", said("a", "b", "user", 1, "Round"), said("b", "a", "user", 2, "and round."))
	expect(t, loop+loop, "left out conversations without text: 1", "left out messages that are their own ancestors: 2", "left out repeats of a conversation: 1")
}

func TestOnlyWhatWasSaidIsKept(t *testing.T) {
	var nodes []string
	for i, message := range []string{
		`"author": {"role": "system"}, "content": {"content_type": "text", "parts": [""]}`,
		`"author": {"role": "user"}, "content": {"content_type": "user_editable_context", "user_profile": "A nurse"}`,
		`"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Unseen"]}, "metadata": {"is_visually_hidden_from_conversation": true}`,
		`"author": {"role": "user"}, "create_time": null, "metadata": {"attachments": [{"name": "a.png"}]},
			"content": {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, "  Where is this?"]}`,
		`"author": {"role": "assistant"}, "content": {"content_type": "thoughts", "thoughts": [{"content": "Hm."}]}`,
		`"author": {"role": "assistant"}, "recipient": "python", "content": {"content_type": "code", "text": "1+1"}`,
		`"author": {"role": "tool"}, "content": {"content_type": "execution_output", "text": "2"}`,
		`"author": {"role": "assistant"}, "recipient": "bio", "content": {"content_type": "text", "parts": ["Travels."]}`,
		`"author": {"role": "assistant"}, "recipient": "all", "create_time": 1700000000000, "content": {"content_type": "text",
			"parts": ["In \ue200entity\ue202[\"city\",\"Porto\",0]\ue201【3†source】. \ue200cite\ue202turn0search1\ue201 See \ue200url\ue202a map\ue202turn0\ue201."]}`,
		`"author": {"role": "user"}, "content": {"content_type": "multimodal_text",
			"parts": [{"content_type": "audio_transcription", "text": "Thanks."}, {"content_type": "audio_asset_pointer"}]}`,
	} {
		nodes = append(nodes, fmt.Sprintf(`"%d": {"parent": "%d", "message": {%s}}`, i, i-1, message))
	}
	expect(t, `{"conversations": [`+conversation("x", "9", nodes...)+`, 7]}`,
		"chatgpt-x", "0 at 5 user:   Where is this?", "1 at 1700000000 assistant: In Porto. See a map.", "2 at 1700000000 user: Thanks.",
		"left out ChatGPT's notes to its own memory: 1", "left out copies of the custom instructions: 1",
		"left out entries that are neither conversations nor memories: 1", "left out hidden and system messages: 1",
		"left out images, recordings and files: 2", "left out messages of reasoning: 1", "left out tool calls and results: 2")
}

func zipped(files fstest.MapFS) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(0, w.AddFS(files))
	must(0, w.Close())
	return b.Bytes()
}

func TestZipsAndFolders(t *testing.T) {
	file := func(id string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("[" + conversation(id, "a", said("a", "root", "user", 1, "Hi")) + "]")}
	}
	files := fstest.MapFS{
		"export/conversations-000.json": file("x"), "export/conversations-001.json": file("y"),
		"export/shared_conversations.json": file("z"), "__MACOSX/._conversations-000.json": {Data: []byte{0}},
	}
	portal := fstest.MapFS{"User Online Activity/Conversations_1-chatgpt-0001.zip": {Data: zipped(files)}, "Files_1.zip": {}}
	dir := t.TempDir()
	must(0, os.CopyFS(filepath.Join(dir, "folder"), files))
	must(0, os.WriteFile(filepath.Join(dir, "a.zip"), zipped(files), 0o600))

	want := []string{"chatgpt-x", "0 at 1 user: Hi", "chatgpt-y", "0 at 1 user: Hi"}
	expect(t, string(zipped(portal)), want...)
	for _, name := range []string{"folder", "a.zip"} {
		f := must(os.Open(filepath.Join(dir, name)))
		if diff := cmp.Diff(want, convert(t, &Converter{}, f)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		f.Close()
	}

	expect(t, string(zipped(files)[:300]), "error: zip: not a valid zip file; was it downloaded in full?")
	expect(t, string(zipped(fstest.MapFS{"chat.html": {}})), "error: it has no conversations.json or conversations-000.json, as ChatGPT's export does")
	files["export/conversations-001.json"].Data = []byte(`[{"mapping": {`)
	expect(t, string(zipped(files)), "error: export/conversations-001.json: its JSON is cut short")
}

func TestTheShapesOfMem0(t *testing.T) {
	const (
		tea   = `{"id": "1", "memory": "Likes tea", "user_id": "ada", "metadata": null, "created_at": "2024-07-01T12:00:00.5-07:00", "updated_at": null}`
		chess = `{"memory": "Plays chess", "userId": "bob", "createdAt": "2024-01-01T00:00:00Z", "updatedAt": "2024-02-01 10:00:00"}`
	)
	for _, in := range []string{
		"[" + tea + "," + chess + "]",
		`{"results": [` + chess + "," + tea + `]}`,
		`{"kind": "mem0_oss_qdrant_export", "source": {}, "records": [` + tea + "," + chess + `]}`,
		`[{"count": 2, "results": [` + tea + `]}, {"count": 2, "results": [` + chess + `]}]`,
		`{"ada": {"results": [` + strings.Replace(tea, "user_id", "other", 1) + `]}, "bob": [` + chess + `]}`,
		tea + "\n" + chess + "\n",
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tea + chess)),
	} {
		expect(t, in, "ada 2024-07-01T12:00:00-07:00 Likes tea", "bob 2024-02-01T10:00:00Z Plays chess")
	}

	expect(t, `{"count": 9, "relations": [{}], "results": [
		{"memory": "Is terse", "agent_id": "bot", "created_at": "2024-01-01", "expiration_date": "2999-01-01", "categories": ["style"], "metadata": {"n": 1}},
		{"memory": "Has a cold", "expiration_date": "2020-01-01"}, {"memory": " "}, {"memory": "`+strings.Repeat("a", maxFactBytes+1)+`"}]}`,
		`bot 2024-01-01T00:00:00Z Is terse {"agent_id":"bot","categories":["style"],"n":1} until 2999-01-02`,
		"left out expired memories: 1", "left out memories of over 8,192 bytes: 1", "left out memories without text: 1",
		"left out relations of mem0's graph: 1", "the export has 4 of 9 memories: fetch its other pages too")
}

func TestWhatNoLongerHoldsInMem0IsLeftOut(t *testing.T) {
	expect(t, `[
		{"id": "1", "memory": "Lives in Lisbon", "created_at": "2024-01-01", "updated_at": "2024-06-02", "replaced_by": "2"},
		{"id": "2", "memory": "Lives in Berlin", "created_at": "2024-06-01", "replaced_by": null},
		{"id": "3", "memory": "Has a dog", "replacedBy": "4"},
		{"id": "5", "memory": "Has a cold", "source_payload": {"expiration_date": "2020-01-01"}}]`,
		"2024-06-01T00:00:00Z Lives in Berlin", "left out expired memories: 1", "left out memories that a later one replaced: 2")
}

func TestAProfileIsDatedAsItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profile.json")
	must(0, os.WriteFile(path, []byte(`{"full_name": "Ada", "work": {"years": 8, "role": null}, "skills": ["Go", "SQL"], "pets": [{"name": "Rex", "age": 3}]}`), 0o600))
	must(0, os.Chtimes(path, time.Time{}, time.Unix(0, 0)))
	f := must(os.Open(path))
	defer f.Close()
	at := time.Unix(0, 0).Format(time.RFC3339)
	want := []string{at + " full_name full name: Ada", at + " work.years work, years: 8", at + " skills skills: Go, SQL", at + " pets: name Rex, age 3", "left out empty fields: 1"}
	if diff := cmp.Diff(want, convert(t, &Converter{Profile: true}, f)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOtherFiles(t *testing.T) {
	const own = `{"text": "Lives in Lisbon", "type": "fact"}` + "\n{"
	expect(t, own, "own: "+own)
	for _, in := range []string{`{"name": "app", "limits": {"memory": "512Mi"}}`, `[{"uuid": "1", "chat_messages": []}]`, `7`, strings.Repeat("[", 1e5)} {
		expect(t, in, "error: "+ErrUnknown.Error())
	}
	expect(t, `[{"memory": "a"},`, "error: its JSON is cut short")
	expect(t, "id,memory\n", "error: it is neither JSON nor a zip, as the exports of Winnow, ChatGPT and mem0 are")
	expect(t, `[]]`, "error: it is not valid JSON after byte 2: invalid character ']' looking for beginning of value")
	expect(t, `{'results': []}`, `error: it is not valid JSON after byte 1: invalid character '\''`)
}

// Whatever is edited or regenerated between two exports, the second contradicts no turn of the first.
func TestALaterExportAgreesWithEachEarlierOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		ids := []string{"root"}
		var nodes []string
		stored := map[string]string{}
		for i := range 15 {
			id := fmt.Sprint(random.Uint32())
			nodes = append(nodes, said(id, ids[random.IntN(len(ids))], "user", 10+i, id))
			ids = append(ids, id)
			random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
			got := convert(t, &Converter{}, strings.NewReader(conversation("x", id, nodes...)))
			if want := fmt.Sprintf("%d at %d user: %s", i, 10+i, id); !slices.Contains(got, want) {
				t.Fatalf("%q lacks %q", got, want)
			}
			for _, l := range got {
				if position, turn, ok := strings.Cut(l, " at "); ok {
					if before, ok := stored[position]; ok && before != turn {
						t.Fatalf("turn %s was %q, and is now %q", position, before, turn)
					}
					stored[position] = turn
				}
			}
		}
	}
}

func TestAFileThatIsCutAnywhereIsRefused(t *testing.T) {
	const memories = `{"count": 2, "results": [{"memory": "Likes tea"}, {"memory": "Plays chess"}]}`
	for _, whole := range []string{memories, "[" + conversation("x", "a", said("a", "root", "user", 1, "Hi")) + "]"} {
		for n := 1; n < len(whole); n++ {
			expect(t, whole[:n], "error: its JSON is cut short")
		}
	}
}

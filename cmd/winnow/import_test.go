package main

import (
	"fmt"
	"testing"
)

func TestImportingFromOtherProducts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const node = `%[1]q: {"parent": null, "message": {"author": {"role": "user"}, "create_time": %[2]d, "content": {"parts": ["I live in %[1]s."]}}}`
	paris, porto := fmt.Sprintf(node, "Paris", 1700000000), fmt.Sprintf(node, "Porto", 1700000100)

	u.stdin = `[{"id": "x", "current_node": "Paris", "mapping": {` + paris + `}}]`
	contains(t, u.ok("import", "-", "--user", "eve").stdout, `"eve": 1 session, 1 turn,`)
	contains(t, u.ok("import", "-", "--user", "eve").stdout, "0 sessions, 0 turns")
	u.stdin = `[{"id": "x", "current_node": "Porto", "mapping": {` + paris + "," + porto + `}}]`
	edited := u.ok("import", "-", "--user", "eve")
	contains(t, edited.stdout+edited.stderr, "0 sessions, 1 turn,", "regeneration replaced: 1")
	contains(t, u.ok("recall", "Porto", "--user", "eve").stdout, "I live in Porto.", "2023-11-1")

	u.stdin = `{"results": [{"memory": "Likes tea", "user_id": "ann", "created_at": "2024-07-01T12:00:00Z", "metadata": {"from": "a survey"}},
		{"memory": "Plays chess", "user_id": "bob", "created_at": "2024-07-01T12:00:00Z"}]}`
	contains(t, u.exits(2, "import", "-", "--user", "eve").stderr, "would mix", `"ann" "bob"`)
	contains(t, u.exits(1, "import", "-", "--only", "eve").stderr, `nothing of "eve"`)
	contains(t, u.ok("import", "-", "--only", "bob", "--user", "robert").stdout, `"robert": 0 sessions, 0 turns, 1 fact,`)
	contains(t, u.ok("import", "-").stdout, `"ann": 0 sessions, 0 turns, 1 fact,`, `"bob": 0 sessions, 0 turns, 1 fact,`)
	before := u.ok("export", "--user", "ann").stdout
	contains(t, before, "Likes tea", "2024-07-01T12:00:00Z", `{"from":"a survey"}`)
	u.ok("import", "-")
	if after := u.ok("export", "--user", "ann").stdout; after != before {
		t.Errorf("a second import changed\n%s\nto\n%s", before, after)
	}
}

//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestIngestAgainFollowsEditsDeletionsAndEmptying(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"edited.txt": "otter", "deleted.txt": "otter", "emptied.txt": "otter", "ignored.txt": "otter", "same.txt": "otter"})
	u.ingest(counts{5, 0, 0, 0}, ".")
	u.ingest(counts{0, 0, 5, 0}, ".")
	u.write(files{"edited.txt": "heron", "emptied.txt": "", ".gitignore": "ignored.txt\n.gitignore\n"})
	u.remove("deleted.txt")
	u.ingest(counts{0, 2, 1, 2}, ".")
	u.finds("same.txt", "otter")
	u.finds("edited.txt", "heron")
}

func TestTwoRootsShareACollection(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"a/x.txt": "otter", "b/x.txt": "otter"})
	u.ingest(counts{2, 0, 0, 0}, "a", "b")
	check(t, os.Symlink("b", filepath.Join(u.dir, "link")))
	u.ingest(counts{0, 0, 1, 0}, "link")
	u.remove("a/x.txt")
	u.ingest(counts{0, 0, 0, 1}, "a")
	u.finds("b/x.txt", "otter")
}

func TestAFileJoinsTheRootAboveItAndPrunesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"a/old.txt": "otter", "b/alone.txt": "otter", "b/other.txt": "otter"})
	u.ingest(counts{1, 0, 0, 0}, "a")
	u.write(files{"a/sub/new.txt": "otter"})
	u.remove("a/old.txt")
	u.ingest(counts{2, 0, 0, 0}, "a/sub/new.txt", "b/alone.txt")
	u.finds("a/old.txt a/sub/new.txt b/alone.txt", "otter")
	u.ingest(counts{0, 0, 1, 1}, "a")
	u.ingest(counts{1, 0, 1, 0}, "b")
}

func TestWhatCannotBeReadIsReportedAndKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"menu.txt": "otter", "gone.txt": "otter", "logo.bin": "\x00\x01", ".env": "A=1"})
	contains(t, u.ok("ingest", ".", "--show-skipped").stderr, "logo.bin: binary", ".env: may hold keys")

	// A path too long to open is unreadable even to root.
	deep := strings.Repeat("d", 250)
	u.write(files{"menu.txt": "caf\xe9 cr\xe8me", "new.txt": "otter", strings.Repeat(deep+"/", 20) + "x": ""})
	u.remove("gone.txt")
	r := u.exits(3, "ingest", ".")
	contains(t, r.stdout, "1 added", "2 unreadable")
	contains(t, r.stderr, "menu.txt", "encoding", "nothing was removed")
	u.finds("gone.txt menu.txt new.txt", "otter")

	u.remove(deep)
	u.exits(3, "ingest", ".")
	u.finds("menu.txt new.txt", "otter")
	u.ok("ingest", ".", "--encoding", "windows-1252")
	u.finds("menu.txt", "café")
}

func TestStandardInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stdin = "\xff\xfeo\x00t\x00t\x00e\x00r\x00"
	for _, id := range []string{"note.txt", "https://example.com/a/../b"} {
		u.ingest(counts{1, 0, 0, 0}, "-", "--id", id)
		if got := u.ok("documents", "get", id).stdout; got != "otter" {
			t.Errorf("%s holds %q", id, got)
		}
	}
}

func TestAGitURL(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	temp := t.TempDir()
	u := newUser(t, "TMPDIR="+temp)
	repo := folder(t, files{"a.md": "otter", "b.md": "otter"})
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-C", repo, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		check(t, cmd.Run())
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "first")
	url := "file://" + repo
	u.ingest(counts{2, 0, 0, 0}, url)
	git("rm", "b.md")
	git("commit", "-m", "second")
	u.finds(url+"/a.md", "otter", "--from", url)
	contains(t, u.exits(1, "ingest", url+"/absent").stderr, "cannot clone")
	if left, _ := filepath.Glob(temp + "/winnow-clone-*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCollectionsAndDocuments(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{"a/x.txt": "otter \x1b[2J", "a/y.txt": "otter", "b/z.txt": "otter"})
	if r := u.ok("ingest", "a", "b", "-c", "zoo"); r.stderr != "" {
		t.Errorf("with no model there is nothing to wait for, but it said: %s", r.stderr)
	}
	contains(t, u.exits(1, "search", "otter").stderr, `use --collection "zoo"`)
	contains(t, u.ok("recall", "otter", "--user", "zoo").stderr, `no memories of a user named "zoo"`)
	contains(t, u.ok("recall", "otter", "--user", "zoo", "--filter", "a=b").stderr, "Nothing was found") // a filter leaves turns uncounted
	contains(t, u.ok("collections", "list").stdout, "zoo")
	contains(t, u.ok("collections", "get", "zoo").stdout, u.dir+"/a\n", u.dir+"/b\n")
	contains(t, u.ok("search", "otter", "-c", "zoo").stdout, "a/x.txt:1", `otter \x1b[2J`)
	page := ask(u, &winnowv1.ListDocumentsResponse{}, "documents", "list", "-c", "zoo", "--limit", "2")
	contains(t, u.ok("documents", "list", "-c", "zoo", "--page-token", page.GetNextPageToken()).stdout, "b/z.txt")

	u.remove("a/x.txt")
	u.ok("documents", "delete", "-c", "zoo", "a/x.txt")
	u.exits(1, "documents", "delete", "-c", "zoo", "a/y.txt", "mistyped")
	u.ok("documents", "delete", "-c", "zoo", "--root", "b")
	u.finds("a/y.txt", "otter", "-c", "zoo")
	u.ok("collections", "delete", "zoo")
	if r := u.exits(1, "search", "otter", "-c", "zoo"); !strings.Contains(r.stderr, "zoo") || strings.Contains(r.stderr, "rpc error") {
		t.Errorf("searching a deleted collection: %s", r.stderr)
	}
}

package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/frontend/walk"
)

// ProjectOf returns the project of a server that is started in dir, and the user who
// owns its memories and handles. Outside any project, both are empty.
func ProjectOf(dir string) (folder, user string) {
	if folder = FindProject(dir); folder == "" {
		return "", ""
	}
	return folder, upload.ProjectName(folder)
}

// FindProject returns the top of the git repository that dir lies in, or "".
// Editors start servers in the home folder or in /, and people keep their
// dotfiles in git, so neither those nor anything above home ever counts.
func FindProject(dir string) string {
	dir, err := walk.Resolve(dir)
	if err != nil {
		return ""
	}
	home, _ := os.UserHomeDir() // without one, / is still excluded
	if home != "" {
		home, _ = walk.Resolve(home)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, holdsHome := walk.Below(dir, home); holdsHome {
			break
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// A project is a folder that is kept indexed as a collection of its own.
type project struct {
	api        *client.Client
	root, data string
	name       string
	// nextPass hands out the pass that will start next. It is not received from while
	// one is under way, since that one may have read a file before its edit.
	nextPass chan *pass
	// Of the pass under way: how many files it has stored, and whether a call has
	// given up on it.
	stored atomic.Int64
	slow   atomic.Bool
}

// A pass is one walk of the whole folder.
type pass struct {
	done    chan struct{}
	summary *upload.Summary
	err     error
}

func newProject(api *client.Client, root, data string) *project {
	return &project{api: api, root: root, data: data, name: upload.ProjectName(root), nextPass: make(chan *pass)}
}

// follow makes one pass at once, and another whenever calls are waiting for one.
func (p *project) follow(ctx context.Context) {
	for next := (&pass{done: make(chan struct{})}); ; {
		next.summary, next.err = upload.Folder(ctx, p.api, p.root, upload.Options{
			Collection: p.name, Data: p.data, KeepMetadata: true,
			Progress: func(step upload.Progress) { p.stored.Store(int64(step.Stored)) },
		})
		p.slow.Store(false)
		close(next.done)

		next = &pass{done: make(chan struct{})}
		select {
		case p.nextPass <- next:
		case <-ctx.Done():
			return
		}
		for waiting := true; waiting; {
			select {
			case p.nextPass <- next:
			default:
				waiting = false
			}
		}
	}
}

// refresh waits for a pass that starts after the call, and returns what the
// caller should know about it. Failing that, a stale answer that says so is
// better than none.
func (p *project) refresh(wait time.Duration) (notes []string) {
	if p.slow.Load() {
		wait /= 10 // a first pass may take minutes, and every call would pay in full
	}
	timeout := time.After(wait)
	select {
	case next := <-p.nextPass:
		select {
		case <-next.done:
			return next.notes()
		case <-timeout:
		}
	case <-timeout:
	}
	p.slow.Store(true)
	return []string{fmt.Sprintf("the project is still being indexed (%d files so far), so hits may be missing or stale; try again shortly", p.stored.Load())}
}

func (p *pass) notes() []string {
	if p.err != nil {
		return []string{"the project could not be indexed, so hits may be missing or stale: " + status.Convert(p.err).Message()}
	}
	return refusalNotes("could not be read", p.summary.Failed)
}

func refusalNotes(what string, refusals []upload.Refusal) []string {
	if len(refusals) == 0 {
		return nil
	}
	note := fmt.Sprintf("%s %s: %s", refusals[0].Path, what, refusals[0].Reason)
	if len(refusals) > 1 {
		note += fmt.Sprintf(" (and %d more)", len(refusals)-1)
	}
	return []string{note}
}

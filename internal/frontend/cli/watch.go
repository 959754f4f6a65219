package cli

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/upload"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// watch keeps folders current. An interrupt is how it is meant to end, so that is no
// error once they have all been read.
func (e *env) watch(ctx context.Context, c *client.Client, sources []source, f *ingestFlags) error {
	if slices.ContainsFunc(sources, func(s source) bool { return s.dir == "" || !s.whole() }) {
		return usageErrorf("--watch takes only folders")
	}
	cfg, err := e.config()
	if err != nil {
		return err
	}
	opts := f.options(f.collection)
	opts.Wait = f.wait
	opts.Data = cfg.Data
	opts.Progress = e.progress.upload

	var mu sync.Mutex // for the output, and unread
	unread := len(sources)
	group, watching := errgroup.WithContext(ctx)
	for _, s := range sources {
		r := &passReporter{env: e, source: s, showSkipped: f.showSkipped}
		group.Go(func() error {
			return upload.Watch(watching, c, s.dir, opts, func(pass upload.Pass) {
				mu.Lock()
				defer mu.Unlock()
				first := r.last == nil
				r.report(pass)
				if !first {
					return
				}
				unread--
				if unread == 0 {
					e.tellf("%s\n", e.stderr.dim("Watching for changes. Press Ctrl-C to stop."))
				}
			})
		})
	}
	if err := group.Wait(); ctx.Err() == nil || unread > 0 {
		return err
	}
	return nil
}

// A passReporter tells what is new in each pass over one folder.
type passReporter struct {
	*env
	source      source
	showSkipped bool

	last    *upload.Summary
	failing bool
}

func (r *passReporter) report(pass upload.Pass) {
	r.progress.clear()
	if pass.Err != nil {
		if !r.failing {
			r.tellf("%s %s; trying again\n", r.stderr.yellow(safeLine(r.source.dir)+":"), safeLine(plain(pass.Err)))
		}
		r.failing = true
		return
	}
	s := pass.Summary
	changes := *pass.Summary
	if r.last != nil {
		changes.Skipped = without(s.Skipped, r.last.Skipped)
		changes.Failed = without(s.Failed, r.last.Failed)
		changes.IngestResponse = &winnowv1.IngestResponse{Warnings: without(s.GetWarnings(), r.last.GetWarnings())}
	}
	r.reportProblems(r.source, &changes, r.showSkipped)
	if r.last == nil || r.failing || s.GetAdded()+s.GetUpdated()+s.GetRemoved() > 0 {
		r.note(s.GetNotes()...)
		// The folder is kept current even if nobody reads about it any more.
		_ = r.show(s.IngestResponse, func(out *output) { out.printf("%s\n", describeUpload(r.source, s, pass.Took)) })
	}
	r.last = s
	r.failing = false
}

func without[T comparable](problems, old []T) []T {
	reported := make(map[T]bool, len(old))
	for _, p := range old {
		reported[p] = true
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p T) bool { return reported[p] })
}

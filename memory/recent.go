package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/winnow/winnow/chat"
)

const (
	// A recap is drawn from the last recapParts parts of a session and from its opening,
	// if [recall.recap] is minRecap or more.
	recapParts = 150
	minRecap   = 0.1
	// lineBytes is what a turn or a fact takes in a prompt beyond its text.
	lineBytes = 20
	// endOfTime is after any time that is stored.
	endOfTime = 10000
)

// readLast reads the end of the history: for the user's zone, for a recap, and to see
// whether that is all of it.
func (r *recall) readLast(ctx context.Context) error {
	by := cmp.Or(r.q.AsOf, time.Date(endOfTime, time.January, 1, 0, 0, 0, 0, time.UTC))
	if r.q.Zone == nil {
		latest, err := r.reader.LastExcerpts(ctx, r.scope, by, nil, 1)
		if err != nil {
			return err
		}
		r.found.Zone = cmp.Or(r.q.Now, r.q.AsOf, time.Now().UTC()).Location()
		// Neither of these says where the user is.
		if len(latest) > 0 && (r.found.Zone == time.UTC || r.found.Zone == time.Local) {
			r.found.Zone = latest[0].Time.Location()
		}
	}
	now := cmp.Or(r.q.Now, r.q.AsOf, time.Now()).In(r.found.Zone)
	r.named, r.dated = periodOf(r.q.Text, now)
	r.dated = r.dated && !r.named.start.After(now) && r.weights["time.period"] != 0

	present, err := r.sessionID(ctx, r.q.Present)
	if err != nil {
		return err
	}
	except := []int64{r.except, present}
	if r.recap() >= minRecap {
		if r.last, err = r.reader.LastExcerpts(ctx, r.scope, by, except, recapParts); err != nil {
			return err
		}
		if end := slices.IndexFunc(r.last, func(e Excerpt) bool { return e.Item.Parent != r.last[0].Item.Parent }); end > 0 {
			r.last = r.last[:end]
		}
	}
	return r.readWhole(ctx, by, except)
}

// recap says how surely the last session is wanted. A question that names a time wants
// that time instead.
func (r *recall) recap() float64 {
	return surely(r.found.Intent.Recap+r.found.Intent.Greeting) * indicator(!r.dated && r.q.uses("time"))
}

// readWhole reads all the facts and chats, if they are within WholeBytes. A session in
// which tools ran is work on one task, and is only ever searched.
func (r *recall) readWhole(ctx context.Context, by time.Time, except []int64) error {
	most := r.q.WholeBytes / lineBytes
	if _, ok := r.store.(RecallStore); !ok || most == 0 || len(r.sources.facts) > most {
		return nil
	}
	parts, err := r.reader.LastExcerpts(ctx, r.scope, by, except, most+1)
	if err != nil || len(parts) > most {
		return err
	}
	work := map[int64]bool{}
	for _, e := range parts {
		work[e.Item.Parent] = work[e.Item.Parent] || e.Role == chat.ToolRole
	}
	parts = slices.DeleteFunc(parts, func(e Excerpt) bool { return work[e.Item.Parent] })
	size := 0
	for _, e := range parts {
		size += lineBytes + len(e.Text)
	}
	if size > r.q.WholeBytes {
		return nil
	}
	facts, err := r.allFacts(ctx)
	for _, f := range facts {
		size += 2*lineBytes + len(f.Text)
	}
	if size <= r.q.WholeBytes {
		r.whole, r.wholeFacts = parts, facts
	}
	return err
}

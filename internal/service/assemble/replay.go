package assemble

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/memory"
)

// A Replay makes an earlier call's search and choice again, in the present store and with any
// settings. The conversation need not have been kept: its size stands in for it. It stores nothing.
type Replay struct {
	*Assembler
	Tenant string
	// Of must have its Asked.
	Of *Search
}

// Run returns what the call would make of its sources with some settings. If those might have
// its conversation compacted anew, its room is known only within bounds, and there is a search
// for the least, the likeliest and the most.
func (r Replay) Run(ctx context.Context, settings Settings) (searches []*Search, err error) {
	j, err := r.job(ctx, settings)
	if err != nil {
		return nil, err
	}
	spaces := []space{j.space}
	if settings.Now = r.Of.Settings.Now; !reflect.DeepEqual(settings, r.Of.Settings) {
		spaces = j.spacesAnew()
	}
	for _, space := range spaces {
		j := *j
		j.space, j.receipt = space, newReceipt(j.Request)
		s, err := r.run(ctx, &j)
		if err != nil {
			return nil, err
		}
		searches = append(searches, s)
	}
	return searches, nil
}

func (r Replay) job(ctx context.Context, s Settings) (*job, error) {
	j := &job{trace: trace{space: r.Of.Space, replayed: r.Of}, Request: Request{
		Tenant: r.Tenant, User: s.User, Session: s.Session, RecordedIn: s.RecordedIn, SharedUsers: s.SharedUsers, WithoutMemories: s.WithoutMemories,
		Model: s.Model, Format: s.Format, Budget: s.Budget, TailBudget: s.TailBudget,
		Collections: s.Collections, Filter: s.Filter, Rerank: s.Rerank, Mode: s.Mode, Without: s.Without, PreferNewer: s.PreferNewer,
		MinRelevance: s.MinRelevance, PassageMetadata: s.PassageMetadata, Now: s.Now,
	}}
	if s.Zone != nil {
		j.Zone = time.FixedZone("", *s.Zone)
	}
	if err := errors.Join(r.begin(ctx, j), j.setMargin(s.Margin)); err != nil {
		return nil, err
	}
	j.ref.Owner = memory.Owner{Tenant: j.Tenant, User: j.User}
	if j.Session != "" {
		session, err := r.Memory.Session(ctx, j.ref.Owner, j.Session)
		if err != nil && !errors.Is(err, memory.ErrNotFound) {
			return nil, err
		}
		j.ref.Session = session.ID
	}
	err := r.readMemory(ctx, j)
	j.asked = question{text: r.Of.Asked.Text, before: r.Of.Asked.Before}
	if s.AsQuery {
		j.Query, j.asked.before = j.asked.text, nil
	}
	return j, err
}

func (r Replay) run(ctx context.Context, j *job) (*Search, error) {
	w := &window{compaction: &compaction{Result: new(compact.Result)}}
	room := j.room()
	candidates, err := r.candidates(ctx, j, w, room)
	if err != nil {
		return nil, err
	}
	// What the conversation held, it still does.
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		v, _ := r.Of.Verdict(c.hit().ID)
		return v.Reason == Held
	})
	in, omitted := j.choose(w, nil, candidates, room-j.space.Recalled-j.insertOverhead())
	j.rejected = append(j.rejected, omitted...)
	if in != nil {
		w.inserts = append(w.inserts, in)
	}
	return j.search(w), nil
}

// spacesAnew returns what the conversation may leave once its settings have changed, which
// starts a new journal.
func (j *job) spacesAnew() []space {
	s := j.space
	s.Recalled = 0
	reserve := j.reserve(s.State)
	if s.Turns <= 1 || s.Whole-s.State+reserve <= j.Budget {
		s.Taken = s.Whole
		return []space{s}
	}
	// A compaction frees at least the reserve, unless the parts that are required need it.
	least, likely, most := s, s, s
	likely.Taken = max(s.Taken, j.Budget-reserve+s.State)
	least.Taken, least.Recalled = likely.Taken, recallShare(j.capped(j.Budget-likely.Taken))
	most.Taken = min(s.Taken, j.Budget/4)
	return []space{least, likely, most}
}

// mostRoom is where a search stops asking for more candidates.
const mostRoom = 47_000

// MostRoom returns the most room that is worth asking of [Replay.WithRoom].
func (r Replay) MostRoom(ctx context.Context) (int, error) {
	j, err := r.job(ctx, r.Of.Settings)
	if err != nil {
		return 0, err
	}
	room := j.mostBudget() - j.space.Taken
	if j.space.Pruned {
		room = min(room, j.mostBudget()/2)
	}
	return min(room, mostRoom), nil
}

// mostBudget is the model's window, if that is known.
func (j *job) mostBudget() int {
	if j.model.Budget() == 0 {
		return math.MaxInt32
	}
	return max(j.model.Budget(), j.Budget)
}

// WithRoom returns settings whose budget and tail budget are raised, as far as they must be,
// to leave so many tokens for an insert.
func (r Replay) WithRoom(ctx context.Context, s Settings, room int) (Settings, error) {
	j, err := r.job(ctx, s)
	if err != nil {
		return s, err
	}
	needed := j.space.Taken + room
	if j.space.Pruned {
		needed = max(needed, 2*room) // the conversation gives up no more than half
	}
	if needed > j.Budget {
		j.Budget = min(roundUp(needed), j.mostBudget())
		s.Budget = j.Budget
	}
	if j.capped(room) < room || j.space.Pruned && j.reserve(0) < room {
		s.TailBudget = new(roundUp(room))
	}
	return s, nil
}

// Unpruned returns settings whose budget holds the whole conversation, and reports whether
// the model's window does.
func (r Replay) Unpruned(ctx context.Context) (Settings, bool, error) {
	s := r.Of.Settings
	j, err := r.job(ctx, s)
	if err != nil {
		return s, false, err
	}
	most := j.mostBudget()
	// The reserve grows with the budget.
	for j.Budget = roundUp(j.space.Whole); j.space.Whole+j.reserve(j.space.State) > j.Budget; {
		j.Budget = roundUp(j.Budget + 1)
	}
	s.Budget = j.Budget
	return s, s.Budget <= most, nil
}

// roundUp keeps two digits, as a person would choose a budget.
func roundUp(n int) int {
	step := 1
	for n > 100*step {
		step *= 10
	}
	return (n + step - 1) / step * step
}

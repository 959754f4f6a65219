package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/benchmarks/internal/dataset"
	"github.com/winnow/winnow/benchmarks/internal/metric"
	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// LoCoMo reports how much of each question's evidence its prompt holds, by
// default at 1,000, 2,000 and 4,000 tokens, and whether any and all of the
// sessions with that evidence are among the first five recalled. The path is
// that of locomo10.json (Maharana et al. 2024) or of its folder.
func LoCoMo(ctx context.Context, server *client.Client, path string, opts Options) (*Report, error) {
	return runMemorySuite(ctx, memorySuite{"locomo", dataset.LoCoMo, memoryRun.measure, []int{1000, 2000, 4000}}, server, path, opts)
}

// LongMemEval reports the same figures as [LoCoMo]. The path is that of
// longmemeval_s.json (Wu et al. 2024) or of its folder.
func LongMemEval(ctx context.Context, server *client.Client, path string, opts Options) (*Report, error) {
	return runMemorySuite(ctx, memorySuite{"longmemeval", dataset.LongMemEval, memoryRun.measure, []int{1000, 2000, 4000}}, server, path, opts)
}

// A memorySuite is a data set of conversations, and how its questions are scored.
type memorySuite struct {
	name    string
	read    func(path string) (dataset.Histories, error)
	measure func(memoryRun, context.Context, system, memoryQuestion) ([]measurement, error)
	budgets []int
}

// A memoryRun is a run of a suite of conversations.
type memoryRun struct {
	*run
	counter *budget.Counter
	grader  *grader // nil without a chat model
}

// A memoryQuestion is a question, with the stored history that it is about.
type memoryQuestion struct {
	dataset.Question
	*dataset.History
	user, half string
}

func runMemorySuite(ctx context.Context, suite memorySuite, server *client.Client, path string, opts Options) (*Report, error) {
	base, err := newRun(ctx, suite.name, server, opts, true, suite.budgets...)
	if err != nil {
		return nil, err
	}
	r := memoryRun{run: base, grader: newGrader(opts.Chat)}
	model, _ := budget.LookupModel(r.Model, nil) // an unknown one is counted with a margin, as the server does
	if r.counter, err = budget.NewCounter(model); err != nil {
		return nil, err
	}
	data, err := suite.read(path)
	if err != nil {
		return nil, err
	}
	if data.LeftOut > 0 {
		r.note(fmt.Sprintf("Questions left out for want of an answer or evidence: %d.", data.LeftOut))
	}

	var questions []memoryQuestion
	for i, h := range data.All {
		user := dataset.Name(suite.name, h.Sessions)
		for _, q := range h.Questions {
			questions = append(questions, memoryQuestion{q, &h, user, halves[i%2]})
		}
	}
	questions = subset(opts, questions, func(q memoryQuestion) string { return q.half })

	users := slices.CompactFunc(slices.Clone(questions), func(a, b memoryQuestion) bool { return a.user == b.user })
	err = r.parallel(ctx, "storing", len(users), func(ctx context.Context, i int) error {
		return r.storeHistory(ctx, users[i].user, users[i].Sessions)
	})
	if err != nil {
		return nil, err
	}

	tasks := make([]task, len(questions))
	for i, q := range questions {
		tasks[i] = task{
			id: q.ID, groups: appendNew([]string{"all", q.half}, cmp.Or(q.Type, "all")),
			measure: func(ctx context.Context, s system) ([]measurement, error) { return suite.measure(r, ctx, s, q) },
		}
	}
	if err := r.evaluate(ctx, tasks); err != nil {
		return nil, err
	}
	if r.grader == nil {
		r.note("Evidence is what reaches a model, not what the model then does.")
	} else {
		r.note(fmt.Sprintf("Answered by %s and judged by %s.", r.grader.model, r.grader.judge))
	}
	return r.finish(), nil
}

func (r memoryRun) measure(ctx context.Context, s system, q memoryQuestion) ([]measurement, error) {
	turns, err := r.rankTurns(ctx, s, q)
	if err != nil {
		return nil, err
	}
	var out, verdicts []measurement
	for _, size := range r.Budgets {
		p, err := r.promptFor(ctx, s, q, turns, size)
		if err != nil {
			return nil, err
		}
		out = append(out, measurement{fmt.Sprintf("evidence@%d", size), metric.Evidence(p.text(), q.Evidence)})
		if r.grader != nil {
			right, err := r.grader.grade(ctx, p, q)
			if err != nil {
				return nil, err
			}
			verdicts = append(verdicts, measurement{fmt.Sprintf("correct@%d", size), right})
		}
	}

	var sessions []int
	for _, t := range turns {
		sessions = appendNew(sessions, t.session)
	}
	anyFound, allFound := metric.Recall(sessions, q.EvidenceIn, 5)
	out = append(out, measurement{"any-session@5", anyFound}, measurement{"all-sessions@5", allFound})
	return append(out, verdicts...), nil
}

// promptFor returns a system's prompt for a question. A baseline fills it with turns, in their order.
func (r memoryRun) promptFor(ctx context.Context, s system, q memoryQuestion, turns []turnRef, size int) (prompt, error) {
	if s.baseline {
		return r.baselinePrompt(q, turns, size, s.name == "recent")
	}
	return r.assemble(ctx, s, size, &winnowv1.AssembleRequest{User: q.user, Query: q.Text, Now: timestamppb.New(q.Now)})
}

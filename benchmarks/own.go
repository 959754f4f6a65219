package benchmarks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/benchmarks/internal/dataset"
	"github.com/winnow/winnow/benchmarks/internal/metric"
	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Questions measures a user's own questions about the files in [Options.Folder].
// The file at path has a JSON object on each line:
//
//	{"question": "When is a refund due?", "evidence": ["within 14 days"], "files": ["terms.md"]}
//
// It reports how much of the evidence a prompt holds, by default at 1,000 tokens,
// and nDCG@10 by file. A question needs only one of the two. It may have an "id",
// and a "group" that gets figures of its own.
func Questions(ctx context.Context, server *client.Client, path string, opts Options) (*Report, error) {
	base, err := newRun(ctx, "questions", server, opts, false, 1000)
	if err != nil {
		return nil, err
	}
	questions, err := dataset.Own(path)
	if err != nil {
		return nil, err
	}
	r := &ownRun{run: base, files: map[string]string{}}
	for _, command := range opts.Commands {
		r.systems = append(r.systems, system{name: command, command: command})
	}
	model, _ := budget.LookupModel(r.Model, nil) // an unknown one is counted with a margin, as the server does
	if r.counter, err = budget.NewCounter(model); err != nil {
		return nil, err
	}
	if err := r.store(ctx, path); err != nil {
		return nil, err
	}

	questions = subset(opts, questions, nil)
	if err := r.noteAbsentEvidence(ctx, questions); err != nil {
		return nil, err
	}
	var tasks []task
	for _, q := range questions {
		measure, err := r.measure(q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		tasks = append(tasks, task{id: q.ID, groups: appendNew([]string{"all"}, cmp.Or(q.Type, "all")), measure: measure})
	}
	if err := r.awaitVectors(ctx, r.collection); err != nil {
		return nil, err
	}
	if err := r.evaluate(ctx, tasks); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

// An ownRun is a run of a user's own questions.
type ownRun struct {
	*run
	counter    *budget.Counter
	collection string
	files      map[string]string // each stored path, by its normalized form
	ids        []string          // of the stored documents
}

// store ingests the folder, less the questions, which would answer themselves.
func (r *ownRun) store(ctx context.Context, questions string) error {
	folder, err := walk.Resolve(cmp.Or(r.Folder, "."))
	if err != nil {
		return err
	}
	if questions, err = walk.Resolve(questions); err != nil {
		return err
	}
	r.Folder = folder
	r.collection = dataset.Name(r.report.Suite, []string{folder})
	sent, err := upload.Folder(ctx, r.server, folder, upload.Options{Collection: r.collection})
	if err != nil {
		return fmt.Errorf("storing %s: %w", folder, err)
	}
	for _, f := range sent.Failed {
		r.note(fmt.Sprintf("%s was not stored: %s", f.Path, f.Reason))
	}
	questionsPath, inside := walk.Below(folder, questions)
	if inside && len(r.Commands) > 0 {
		r.note("The questions are in the folder. Winnow leaves them out, but a command may find its answers there.")
	}
	request := &winnowv1.ListDocumentsRequest{Collection: r.collection, Limit: 1000}
	for {
		page, err := r.server.ListDocuments(ctx, request)
		if err != nil {
			return err
		}
		for _, d := range page.GetDocuments() {
			if !inside || d.GetPath() != questionsPath {
				r.files[dataset.CleanPath(d.GetPath())] = d.GetPath()
				r.ids = append(r.ids, d.GetId())
				continue
			}
			_, err := r.server.DeleteDocuments(ctx, &winnowv1.DeleteDocumentsRequest{Collection: r.collection, Ids: []string{d.GetId()}})
			if err != nil {
				return err
			}
		}
		request.PageToken = page.GetNextPageToken()
		if request.PageToken == "" {
			break
		}
	}
	if len(r.files) == 0 {
		return fmt.Errorf("%s has nothing to search", folder)
	}
	return nil
}

// maxAbsent bounds the notes on evidence, all of which is absent if the folder is the wrong one.
const maxAbsent = 10

// noteAbsentEvidence names the evidence that no file holds. It is most likely mistyped,
// and would pass for a miss by every system.
func (r *ownRun) noteAbsentEvidence(ctx context.Context, questions []dataset.OwnQuestion) error {
	type sentence struct{ question, text, squashed string }
	var absent []sentence
	for _, q := range questions {
		for _, item := range q.Evidence {
			for _, text := range metric.Sentences(item) {
				absent = append(absent, sentence{q.ID, text, metric.Squash(text)})
			}
		}
	}
	for i := 0; i < len(r.ids) && len(absent) > 0; i++ {
		doc, err := r.server.GetDocument(ctx, &winnowv1.GetDocumentRequest{Collection: r.collection, Id: r.ids[i]})
		if err != nil {
			return err
		}
		held := metric.Squash(doc.GetText())
		absent = slices.DeleteFunc(absent, func(s sentence) bool { return strings.Contains(held, s.squashed) })
	}
	for _, s := range absent[:min(len(absent), maxAbsent)] {
		r.note(fmt.Sprintf("No stored file holds %.200q, which is evidence for %q.", s.text, s.question))
	}
	if more := len(absent) - maxAbsent; more > 0 {
		r.note(fmt.Sprintf("More sentences of evidence that no file holds: %d.", more))
	}
	return nil
}

func (r *ownRun) measure(q dataset.OwnQuestion) (func(context.Context, system) ([]measurement, error), error) {
	wanted := dataset.Query{ID: q.ID, Text: q.Text, Relevant: map[string]int{}}
	for _, file := range q.Files {
		if r.files[file] == "" {
			return nil, fmt.Errorf("%q names %s, which is not among the files stored from %s", q.ID, file, r.Folder)
		}
		wanted.Relevant[r.files[file]] = 1
	}
	return func(ctx context.Context, s system) (out []measurement, err error) {
		if s.command != "" {
			return r.measureCommand(ctx, s.command, q, wanted.Relevant)
		}
		if len(q.Evidence) > 0 {
			out, err = r.measurePassages(r.collection, q.Question)(ctx, s)
		}
		if len(q.Files) == 0 || err != nil {
			return out, err
		}
		ranking, err := r.measureRanking(r.collection, wanted)(ctx, s)
		return slices.Concat(out, ranking), err
	}, nil
}

// rankedFiles returns the stored files that lines of output begin with, as grep prints them.
func (r *ownRun) rankedFiles(output string) []string {
	var ranking []string
	seen := map[string]bool{}
	for line := range strings.Lines(output) {
		name, _, _ := strings.Cut(line, ":")
		file := r.files[strings.TrimPrefix(dataset.CleanPath(name), dataset.CleanPath(r.Folder)+"/")]
		if file != "" && !seen[file] {
			ranking = append(ranking, file)
			seen[file] = true
		}
	}
	return ranking
}

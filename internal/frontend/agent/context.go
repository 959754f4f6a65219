package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/budget"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxResults is how many passages or memories a tool returns: about 2,000 tokens of code.
const maxResults = 8

// contextTools are calls of Winnow's API.
func contextTools() []*tool {
	return []*tool{
		safeTool("search", "Search the workspace by keyword and meaning.", (*run).search),
		safeTool("expand", "Get the pruned text that a handle stands for.", (*run).expand),
		safeTool("remember", "Keep a fact for later runs. It replaces one with the same key.", (*run).remember),
		safeTool("recall", "Search facts and earlier turns.", (*run).recall),
		safeTool("task", "Update the task state. The fields given replace the old.", (*run).task),
	}
}

type queryInput struct {
	Query string `json:"query"`
}

func (r *run) search(ctx context.Context, in queryInput) (string, error) {
	if r.index.off {
		return "", errors.New("the workspace is not indexed")
	}
	if err := r.reindex(ctx); err != nil {
		return "", err
	}
	reply, err := r.api.Search(ctx, &winnowv1.SearchRequest{Collections: []string{r.project}, Query: in.Query, Limit: maxResults})
	if err != nil {
		return "", err
	}
	text := ""
	for _, hit := range reply.GetHits() {
		if place := hit.GetPlace(); r.mayRead(hit.GetPath()) {
			where := fmt.Sprintf(":%d-%d", place.GetFirstLine(), place.GetLastLine())
			if page := place.GetLocation().GetLabel(); page != "" {
				where = ", " + page
			}
			text = paragraphs(text, budget.SafeName(hit.GetPath())+where+"\n"+budget.Fence(hit.GetText()))
		}
	}
	return withNotes(reply.GetNotes(), cmp.Or(text, "Nothing matched.")), nil
}

// withNotes puts before a search's results what the server said of them, such as that none is relevant.
func withNotes(notes []string, results string) string {
	var text string
	for _, note := range notes {
		text = paragraphs(text, "Note: "+budget.SafeName(note))
	}
	return paragraphs(text, results)
}

type expandInput struct {
	Handle    string `json:"handle"`
	FirstTurn *int32 `json:"first_turn,omitempty"`
	LastTurn  *int32 `json:"last_turn,omitempty"`
	FirstLine int32  `json:"first_line,omitempty"`
	LastLine  int32  `json:"last_line,omitempty"`
}

func (r *run) expand(ctx context.Context, in expandInput) (string, error) {
	reply, err := r.api.Expand(ctx, &winnowv1.ExpandRequest{
		User: r.project, Handle: in.Handle,
		FirstTurn: in.FirstTurn, LastTurn: in.LastTurn, FirstLine: in.FirstLine, LastLine: in.LastLine,
	})
	return reply.GetText(), err
}

type rememberInput struct {
	Text string `json:"text"`
	Key  string `json:"key,omitempty"`
}

func (r *run) remember(ctx context.Context, in rememberInput) (string, error) {
	if _, err := r.api.Remember(ctx, &winnowv1.RememberRequest{User: r.project, Text: in.Text, Key: in.Key, Source: "agent"}); err != nil {
		return "", err
	}
	return "Remembered.", nil
}

func (r *run) recall(ctx context.Context, in queryInput) (string, error) {
	reply, err := r.api.Recall(ctx, &winnowv1.RecallRequest{User: r.project, Query: in.Query, Limit: maxResults})
	if err != nil {
		return "", err
	}
	text := ""
	for _, m := range reply.GetMemories() {
		if m.GetSession() == r.session && m.GetPosition() >= r.length-1 {
			continue // the very call that asks
		}
		text = paragraphs(text, fmt.Sprintf("%s, %s\n%s", cmp.Or(m.GetSpeaker(), m.GetKind()), m.GetTime().AsTime().Format(time.DateOnly), budget.Fence(m.GetText())))
	}
	return withNotes(reply.GetNotes(), cmp.Or(text, "Nothing is remembered about that.")), nil
}

// taskInput leaves out the goal and the constraints, which are the user's.
type taskInput struct {
	Stage     string   `json:"stage,omitempty"`
	Todos     []todo   `json:"todos,omitempty"`
	Decisions []string `json:"decisions,omitempty"`
	Progress  []string `json:"progress,omitempty"`
}

type todo struct {
	Text   string `json:"text"`
	Status string `json:"status,omitempty" jsonschema:"pending, in_progress or done"`
}

func (r *run) task(ctx context.Context, in taskInput) (string, error) {
	err := r.updateTask(ctx, func(s *winnowv1.TaskState) *winnowv1.TaskState {
		s.Stage = cmp.Or(in.Stage, s.GetStage())
		if in.Todos != nil {
			s.Todos = nil
		}
		for _, t := range in.Todos {
			s.Todos = append(s.Todos, &winnowv1.Todo{Text: t.Text, Status: t.Status})
		}
		if in.Decisions != nil {
			s.Decisions = in.Decisions
		}
		if in.Progress != nil {
			s.Progress = in.Progress
		}
		return s
	})
	if err != nil {
		return "", err
	}
	return "Updated.", nil
}

func (r *run) taskState(ctx context.Context) (*winnowv1.TaskState, int32, error) {
	reply, err := r.api.GetTask(ctx, &winnowv1.GetTaskRequest{User: r.project, Session: r.session})
	return cmp.Or(reply.GetTask().GetState(), &winnowv1.TaskState{}), reply.GetTask().GetVersion(), err
}

func (r *run) updateTask(ctx context.Context, edit func(*winnowv1.TaskState) *winnowv1.TaskState) error {
	state, version, err := r.taskState(ctx)
	if err != nil {
		return err
	}
	// Every prompt must hold the state, so one that crowded the window would end the run.
	state = edit(state)
	if over := proto.Size(state) - len(state.GetGoal()+strings.Join(state.GetConstraints(), "")) - int(r.state.Budget)/2; over > 0 {
		return fmt.Errorf("the task state would be %d bytes too long: be briefer", over)
	}
	_, err = r.api.UpdateTask(ctx, &winnowv1.UpdateTaskRequest{User: r.project, Session: r.session, State: state, Version: version})
	return err
}

package memory_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func (p person) setStage(stage string) {
	p.t.Helper()
	version := p.do("tasks/get", fields{"session": "s"}).Get("task.version").Int()
	p.do("tasks/update", fields{"session": "s", "state": fields{"stage": stage}, "version": version})
}

func TestOfUpdatesFromOneVersionOneWinsAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	state := json.RawMessage(`{"goal":"g","constraints":["c"],"stage":"s","todos":[{"text":"t","status":"done"}],"decisions":["d"],"progress":["p"]}`)
	var won, lost atomic.Int32
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			switch status, _ := p.try("tasks/update", fields{"session": "s", "state": state}); status {
			case http.StatusOK:
				won.Add(1)
			case http.StatusConflict:
				lost.Add(1)
			}
		})
	}
	writers.Wait()
	p.same([]int32{won.Load(), lost.Load()}, []int32{1, 7})

	p.server = p.server.Restart()
	p.same(p.do("tasks/get", fields{"session": "s"}).Get("task.state").Raw, string(state))
	p.refused("tasks/update", fields{"session": "s", "state": state, "version": 2}, http.StatusConflict, "at version 1, not 2")
}

func TestTaskStateIsBounded(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	for cause, state := range map[string]fields{
		"8193 bytes":      {"goal": strings.Repeat("x", 8000), "progress": []string{strings.Repeat("x", 193)}},
		"201 entries":     {"decisions": make([]string, 201)},
		"todos[0].status": {"todos": []fields{{"text": "x", "status": "finished"}}},
	} {
		p.refused("tasks/update", fields{"session": "s", "state": state}, http.StatusBadRequest, cause)
	}
	p.refused("checkpoints/save", fields{"session": "s", "name": "c", "data": strings.Repeat("x", 256<<10)}, http.StatusBadRequest, "data:")
}

func TestRestoringACheckpointKeepsWhatItCutsOff(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	retried := fields{"session": "s", "request_id": "step-2", "messages": []fields{{"role": "user", "content": "step second"}}}
	p.say("s", "step first")
	p.setStage("early")
	p.do("checkpoints/save", fields{"session": "s", "name": "early", "data": json.RawMessage(`{"n":12345678901234567890}`)})
	p.do("append", retried)
	p.setStage("late")
	p.do("checkpoints/save", fields{"session": "s", "name": "late"})
	id := p.recall("second", "id")

	reply := p.do("checkpoints/restore", fields{"session": "s", "name": "early"})
	p.same(reply.Get("[kept_as,task.state.stage,task.version,checkpoint.position,checkpoint.data]").Raw, `["s~1","early",3,1,{"n":12345678901234567890}]`)
	p.same([]string{p.recall("second", "session"), p.recall("second", "id")}, []string{"s~1", id})
	for session, want := range map[string]string{"s": "step first", "s~1": "step first | step second"} {
		p.same(joined(p.do("sessions/get", fields{"session": session}).Get("turns.#.message.content")), want)
	}
	p.same(p.do("tasks/get", fields{"session": "s~1"}).Get("task.state.stage").Str, "late")
	p.same(joined(p.do("checkpoints/list", fields{"session": "s~1"}).Get("checkpoints.#.name")), "late")
	p.same(p.do("checkpoints/restore", fields{"session": "s", "name": "early"}).Get("kept_as").Str, "")

	p.same(p.do("append", retried).Get("[position,repeated]").Raw, "[1,false]")
	p.same(p.do("checkpoints/restore", fields{"session": "s", "name": "early"}).Get("kept_as").Str, "s~2")
	p.do("checkpoints/delete", fields{"session": "s", "name": "early"})
	p.refused("checkpoints/restore", fields{"session": "s", "name": "early"}, http.StatusNotFound, `no checkpoint "early"`)
}

func TestACheckpointCanComeBeforeTheFirstTurn(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.do("checkpoints/save", fields{"session": "s", "name": "start"})
	p.do("append", fields{"session": "s", "format": "anthropic", "messages": []fields{{"role": "user", "content": "hello"}}})
	p.do("checkpoints/restore", fields{"session": "s", "name": "start"})
	p.say("s", "again")
	p.same([]string{p.recall("hello", "session"), p.recall("again", "position")}, []string{"s~1", "0"})
}

package record

import (
	"fmt"
	"testing"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/memory"
)

func TestASessionExpiresOnlyIfNothingOfItWasWrittenSince(t *testing.T) {
	onEach(t, func(t *testing.T, db *DB) {
		owner := memory.Owner{Tenant: "t", User: "ada"}
		say := func(session string) {
			turn := memory.Turn{Message: chat.New(chat.OpenAI, chat.User, "hello"), Time: time.Unix(0, 0)}
			must(db.AppendTurns(t.Context(), memory.Append{Owner: owner, Session: session, Turns: []memory.Turn{turn}}))
		}
		plan := func(session string) {
			must(db.PutTask(t.Context(), owner, session, memory.Task{Version: 1, Updated: time.Now()}))
		}
		say("idle")
		say("planned since")
		plan("only planned")
		plan("spoken since")
		time.Sleep(time.Millisecond)
		cut := time.Now()
		plan("planned since")
		say("spoken since")

		if err := db.ExpireSessions(t.Context(), cut); err != nil {
			t.Fatal(err)
		}
		var left []string
		for _, s := range must(db.Dump(t.Context(), owner)).Sessions {
			left = append(left, fmt.Sprint(s.Name, " ", len(s.Turns), s.Task.Version))
		}
		if got, want := fmt.Sprint(left), "[planned since 1 1 spoken since 1 1]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

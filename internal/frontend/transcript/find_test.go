package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALogLosesOnlyItsBrokenLines(t *testing.T) {
	load := func(lines ...string) (Transcript, error) {
		path := filepath.Join(t.TempDir(), "session.jsonl")
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return Log{Path: path}.Load(t.Context())
	}
	const (
		asked    = `{"message":{"role":"user","content":"Hello."}}`
		answered = `{"message":{"role":"assistant","id":"a","stop_reason":"end_turn","content":[{"type":"text","text":"Hi."}],"usage":{"input_tokens":9}}}`
	)
	if got, err := load(asked, answered[:40], "\x00\xff", answered, asked[:20]); err != nil || len(got.Messages) != 2 || len(got.Billed) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := load(); !errors.Is(err, ErrNoConversation) {
		t.Errorf("an empty log gave %v", err)
	}
	if _, err := load("junk"); err == nil || !strings.Contains(err.Error(), "session.jsonl: no line") {
		t.Errorf("junk gave %v", err)
	}
}

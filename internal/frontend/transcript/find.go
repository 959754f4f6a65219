package transcript

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// A Log is where an agent has kept one conversation, its own or a sub-agent's.
type Log struct {
	Agent, Path string
	Modified    time.Time

	format  chat.Format
	session string // in a database
}

// Load reads the conversation, less any line that a crash or a write under way has left broken.
func (l Log) Load(ctx context.Context) (Transcript, error) {
	if l.session != "" {
		t, err := loadOpencode(ctx, l.Path, l.session)
		if err != nil {
			err = fmt.Errorf("%s: session %q: %w", l.Path, l.session, err)
		}
		return t, err
	}
	file, err := os.Open(l.Path)
	if err != nil {
		return Transcript{}, err
	}
	defer file.Close()
	data, err := readAll(file)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", l.Path, err)
	}
	if len(data) == 0 {
		return Transcript{}, ErrNoConversation
	}
	records := soundLines(data)
	if len(records) == 0 {
		return Transcript{}, fmt.Errorf("%s: no line of it is JSON", l.Path)
	}
	all, err := fromValues(records, l.format)
	if err != nil {
		return Transcript{}, fmt.Errorf("%s: %w", l.Path, err)
	}
	return all[0], nil
}

func soundLines(data []byte) (values []value) {
	n := 0
	for line := range bytes.Lines(data) {
		if n++; json.Valid(line) && utf8.Valid(line) {
			values = append(values, value{gjson.ParseBytes(bytes.TrimSpace(line)), fmt.Sprint("line ", n), n})
		}
	}
	return values
}

// Find returns the logs of Claude Code, Codex and opencode, newest first, and the folders
// that it looked in. With an error, it still returns those that it could list.
func Find(ctx context.Context) (logs []Log, folders []string, err error) {
	home, _ := os.UserHomeDir() // without one, only the variables can say
	folder := func(variable, inHome, name string) string {
		folders = append(folders, filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, inHome)), name))
		return folders[len(folders)-1]
	}
	logs = slices.Concat(
		files(Log{Agent: "claude"}, folder("CLAUDE_CONFIG_DIR", ".claude", "projects"), "*/{*,*/subagents/**/agent-*}.jsonl"),
		files(Log{Agent: "codex", format: chat.Responses}, folder("CODEX_HOME", ".codex", "sessions"), "**/rollout-*.jsonl"),
	)
	for _, database := range files(Log{}, folder("XDG_DATA_HOME", ".local/share", "opencode"), "opencode*.db") {
		sessions, listErr := opencodeLogs(ctx, database.Path)
		if listErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", database.Path, listErr))
		}
		logs = append(logs, sessions...)
	}
	slices.SortStableFunc(logs, func(a, b Log) int { return b.Modified.Compare(a.Modified) })
	return logs, folders, err
}

// files returns a log like model for each file in folder that matches a pattern.
func files(model Log, folder, pattern string) (logs []Log) {
	// It skips what it cannot read, and the patterns are valid.
	_ = doublestar.GlobWalk(os.DirFS(folder), pattern, func(path string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil {
			model.Path, model.Modified = filepath.Join(folder, path), info.ModTime()
			logs = append(logs, model)
		}
		return nil
	}, doublestar.WithFilesOnly())
	return logs
}

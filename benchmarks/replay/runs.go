package replay

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/winnow/winnow/chat"
)

// Run is one recorded conversation.
type Run struct {
	ID       string
	Messages []chat.Message
}

// Load reads runs from JSON Lines, gzipped if path ends in ".gz". Each line is
// {"id", "messages"}, with the messages in OpenAI's form.
func Load(path string) ([]Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var runs []Run
	// The decoder drops a byte order mark, and reads UTF-16 if it finds one.
	dec := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for {
		run, err := readRun(dec)
		if errors.Is(err, io.EOF) && len(runs) == 0 {
			return nil, fmt.Errorf("%s: holds no runs", path)
		}
		if errors.Is(err, io.EOF) {
			return runs, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: run %d: %w", path, len(runs)+1, err)
		}
		runs = append(runs, run)
	}
}

func readRun(dec *json.Decoder) (Run, error) {
	var line struct {
		ID       string
		Messages []json.RawMessage
	}
	if err := dec.Decode(&line); err != nil {
		return Run{}, err
	}
	if len(line.Messages) == 0 {
		return Run{}, errors.New("has no messages")
	}
	run := Run{ID: line.ID}
	for i, raw := range line.Messages {
		m, err := chat.Parse(chat.OpenAI, raw)
		if err != nil {
			return Run{}, fmt.Errorf("messages[%d]: %w", i, err)
		}
		run.Messages = append(run.Messages, m)
	}
	return run, nil
}

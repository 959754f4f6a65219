package foreign

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"time"
)

// A line is one line of Winnow's export, with the fields that a foreign one can fill.
type line struct {
	Type     string          `json:"type"`
	Session  string          `json:"session,omitempty"`
	Format   string          `json:"format,omitempty"`
	Position *int            `json:"position,omitempty"`
	Message  json.RawMessage `json:"message,omitempty"`
	Key      string          `json:"key,omitempty"`
	Text     string          `json:"text,omitempty"`
	Source   string          `json:"source,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Time     time.Time       `json:"time,omitzero"`
	Expires  time.Time       `json:"expires,omitzero"`
}

// A spool keeps each user's lines on disk, so that a fault in the last file is found
// before anything is imported.
type spool struct {
	file     *os.File
	size     int64
	sections map[string][]section
}

type section struct{ offset, length int64 }

func (s *spool) write(user string, lines ...line) (err error) {
	if s.file == nil {
		if s.file, err = namelessFile(); err != nil {
			return err
		}
		s.sections = map[string][]section{}
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		if err := encoder.Encode(l); err != nil {
			return err
		}
	}
	n, err := b.WriteTo(s.file)
	s.sections[user] = append(s.sections[user], section{s.size, n})
	s.size += n
	return err
}

func (s *spool) reader(users []string) io.Reader {
	var readers []io.Reader
	for _, user := range users {
		for _, section := range s.sections[user] {
			readers = append(readers, io.NewSectionReader(s.file, section.offset, section.length))
		}
	}
	return io.MultiReader(readers...)
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// namelessFile returns a temporary file that is gone once it is closed, however the process ends.
func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "winnow-import-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close() // nothing was written
		return nil, err
	}
	return f, nil
}

package foreign

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
)

var (
	// ChatGPT numbers the files of a large export.
	conversationsFile = regexp.MustCompile(`^conversations(-\d+)?\.json$`)
	// OpenAI's privacy portal puts the export's zip in another.
	conversationsZip = regexp.MustCompile(`^Conversations.*\.zip$`)
)

func isZip(head []byte) bool { return bytes.HasPrefix(head, []byte("PK\x03\x04")) }

// addFolder converts the conversations of a ChatGPT export, at any depth. Only the
// outermost folder is searched for further zips.
func (c *Converter) addFolder(ctx context.Context, folder fs.FS, outermost bool) error {
	found := false
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		add := func(r io.Reader) error { return c.addJSON(ctx, withoutBOM(r)) }
		if outermost && conversationsZip.MatchString(entry.Name()) {
			add = func(r io.Reader) error { return c.addZipStream(ctx, r, false) }
		} else if !conversationsFile.MatchString(entry.Name()) {
			return nil
		}
		found = true
		f, err := folder.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := add(f); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err == nil && !found && outermost {
		return errors.New("it has no conversations.json or conversations-000.json, as ChatGPT's export does")
	}
	return err
}

func (c *Converter) addZip(ctx context.Context, r io.ReaderAt, size int64, outermost bool) error {
	files, err := zip.NewReader(r, size)
	if err != nil {
		return fmt.Errorf("%w; was it downloaded in full?", err)
	}
	return c.addFolder(ctx, files, outermost)
}

// addZipStream goes by way of a file, since a zip is read from its end.
func (c *Converter) addZipStream(ctx context.Context, r io.Reader, outermost bool) error {
	f, err := namelessFile()
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := io.Copy(f, r)
	if err != nil {
		return err
	}
	return c.addZip(ctx, f, size, outermost)
}

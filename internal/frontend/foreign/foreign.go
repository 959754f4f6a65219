// Package foreign turns the exports of ChatGPT and mem0 into Winnow's own, one for each user.
package foreign

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file is looked at to tell its kind. It is more than
// the first line of Winnow's own export can have.
const headBytes = 64 << 10

// ErrUnknown reports JSON that has neither a conversation nor a memory.
var ErrUnknown = errors.New("it is not an export of Winnow, ChatGPT or mem0")

// A Converter gathers the files of an export. It holds one conversation or memory in
// memory at a time. The zero value is ready for use, and must be closed.
type Converter struct {
	// Profile says that each file is an object of any fields, as mem0's structured
	// exports are. Their content cannot show that.
	Profile bool

	spool    spool
	sessions map[string]bool
	leftOut  map[string]int
	// undated is the time of what has none: its file's, so that it is the same next time.
	undated time.Time
	// records counts conversations and memories, and promised is how many of those
	// an envelope says that there are.
	records, promised int
}

// Add converts a file, a zip or, if in is an [os.File], a folder. If it is Winnow's own
// export, Add returns a reader of that instead.
func (c *Converter) Add(ctx context.Context, in io.Reader) (own io.Reader, err error) {
	c.undated = time.Now()
	file, _ := in.(*os.File)
	var size int64
	if file != nil {
		switch info, err := file.Stat(); {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, c.addFolder(ctx, os.DirFS(file.Name()), true)
		case info.Mode().IsRegular():
			c.undated, size = info.ModTime(), info.Size()
		}
	}
	r := bufio.NewReaderSize(withoutBOM(in), headBytes)
	head, err := r.Peek(headBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case isZip(head) && size > 0:
		return nil, c.addZip(ctx, file, size, true)
	case isZip(head):
		return nil, c.addZipStream(ctx, r, true)
	case c.Profile:
		return nil, c.addProfile(r)
	case isOwn(head):
		return r, nil
	}
	return nil, c.addJSON(ctx, r)
}

// withoutBOM reads UTF-16 too, which is what Windows PowerShell redirects output as.
func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// isOwn reports whether a file begins as Winnow's export does. An empty one counts.
func isOwn(head []byte) bool {
	first := gjson.ParseBytes(head)
	return len(head) == 0 || first.IsObject() && first.Get("type").Exists() && !first.Get("memory").Exists() && !first.Get("mapping").Exists()
}

// Users returns those whom the export names, in order, and "" if some of it is nobody's.
func (c *Converter) Users() []string { return slices.Sorted(maps.Keys(c.spool.sections)) }

// Export returns what was converted for some of [Converter.Users], as one export.
func (c *Converter) Export(users ...string) io.Reader { return c.spool.reader(users) }

// LeftOut says what was not converted, and how much of it there was.
func (c *Converter) LeftOut() (notes []string) {
	for _, what := range slices.Sorted(maps.Keys(c.leftOut)) {
		notes = append(notes, fmt.Sprintf("left out %s: %d", what, c.leftOut[what]))
	}
	if c.promised > c.records {
		notes = append(notes, fmt.Sprintf("the export has %d of %d memories: fetch its other pages too", c.records, c.promised))
	}
	return notes
}

func (c *Converter) leaveOut(what string, n int) {
	if c.leftOut == nil {
		c.leftOut = map[string]int{}
	}
	if n > 0 {
		c.leftOut[what] += n
	}
}

// Close deletes what was converted.
func (c *Converter) Close() error { return c.spool.close() }

package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"regexp"
	"sync"
)

// postmark is the line before each message of a mailbox (RFC 4155). Its time tells it
// from a line of text that the mailbox has failed to escape. Mailman writes "al at example.org".
var postmark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^From (?:(?:\S*|\S+ at \S+|".*"\S*) +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d:\d\d.*|-?)\s*$`)
})

func isPostmark(line []byte) bool {
	return bytes.HasPrefix(line, []byte("From ")) && postmark().Match(line)
}

// readMailbox reads each message in turn. One that cannot be read is a warning.
func readMailbox(ctx context.Context, f file, w *writer) error {
	data := unwrapped(f)
	if !bytes.HasPrefix(data, []byte("From ")) {
		return errors.New(`it is not what its extension says: it does not start with a "From " line`)
	}
	n := 0
	for f.data = range messages(data) {
		n++
		w.at = numbered("message", n)
		one := &writer{under: w.under, cells: w.cells}
		where := ranges("message", []int{n})
		if err := cmp.Or(readMail(ctx, f, one), one.err); err != nil {
			w.warn("%s was not read: %v", where, err)
		} else {
			w.include(one, where+": ")
		}
		if err := cmp.Or(ctx.Err(), w.err); err != nil {
			return err
		}
	}
	return nil
}

// messages yields those of a mailbox, with ">From " restored. Each is valid until the next.
func messages(mailbox []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_, mailbox, _ := bytes.Cut(mailbox, []byte("\n"))
		var message []byte
		for line := range bytes.Lines(mailbox) {
			switch {
			case isPostmark(line):
				if !yield(message) {
					return
				}
				message = message[:0]
			case line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")):
				message = append(message, line[1:]...)
			default:
				message = append(message, line...)
			}
		}
		yield(message)
	}
}

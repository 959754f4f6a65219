package proxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/winnow/winnow/internal/frontend/upstream"
)

// captureReply passes a reply to x.onReply and x.onUsage, if it is complete. It does so
// before the caller can read the reply's end, so that the caller's next request finds
// it stored and learned from. The reply's bytes stay as they are.
func (p *Proxy) captureReply(x *exchange, reply *http.Response) error {
	// A fault in reading the reply must not keep it from the caller.
	safely := func(read func()) bool {
		err := p.guard(x.r.Context(), func(context.Context) error {
			read()
			return nil
		})
		if err != nil && x.onReply != nil {
			p.wentOn(x, "the exchange was not stored", err)
		}
		return err == nil
	}
	// The upstream for a ChatGPT login does not say what its streams are.
	if kind := reply.Header.Get("Content-Type"); strings.HasPrefix(kind, "text/event-stream") || kind == "" && x.streams {
		reply.Body = &stream{ReadCloser: reply.Body, x: x, safely: safely, pending: upstream.NewStream(x.format)}
		return nil
	}
	read := func(body []byte) {
		safely(func() {
			if whole, ok := upstream.Read(x.format, body); ok {
				x.take(whole)
			}
		})
	}
	if x.onReply == nil {
		// No note can come of it, so nothing is held back: some servers send spaces while the model works.
		reply.Body = &tee{ReadCloser: reply.Body, atEnd: read}
		return nil
	}
	body, err := peek(reply, maxBody)
	if err == nil {
		read(body)
	}
	return err
}

// A tee is a body that keeps a copy of what is read, up to about maxBody.
type tee struct {
	io.ReadCloser
	atEnd func(body []byte)
	seen  []byte
}

func (t *tee) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if len(t.seen) < maxBody {
		t.seen = append(t.seen, p[:n]...)
	}
	if err == io.EOF {
		t.atEnd(t.seen)
	}
	return n, err
}

// take hands on the messages and the usage of a reply, each at most once.
func (x *exchange) take(reply upstream.Reply) {
	x.whole = &reply
	for _, hook := range []*func(upstream.Usage){&x.onUsage, &x.onBilled} {
		if tell := *hook; tell != nil && reply.Input > 0 {
			*hook = nil
			tell(reply.Usage)
		}
	}
	if x.onReply != nil {
		x.onReply(reply.Messages)
		x.onReply = nil
	}
}

// A stream is a body of server-sent events, whose reply is put together as it is read.
type stream struct {
	io.ReadCloser
	x       *exchange
	safely  func(read func()) bool
	pending *upstream.Stream // nil once it has ended or is given up on
	line    []byte           // the unfinished last line
	data    []byte           // of the event so far
	size    int
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	read := func() {
		s.readLines(p[:n])
		if err != nil && s.pending != nil { // some servers close the stream with no last event
			s.deliver()
		}
	}
	if s.pending != nil && !s.safely(read) {
		s.pending = nil
	}
	s.size += n
	if s.size > maxStream {
		s.pending = nil
	}
	return n, err
}

// Close accounts for a reply that was broken off, since its prompt is billed all the same.
func (s *stream) Close() error {
	if tell := s.x.onBilled; tell != nil && s.pending != nil {
		s.x.onBilled = nil
		s.safely(func() {
			if usage := s.pending.Usage(); usage.Input > 0 {
				tell(usage)
			}
		})
	}
	return s.ReadCloser.Close()
}

func (s *stream) readLines(data []byte) {
	for piece := range bytes.Lines(data) {
		if s.pending == nil {
			break
		}
		s.line = append(s.line, piece...)
		if piece[len(piece)-1] == '\n' {
			s.readLine(bytes.TrimRight(s.line, "\r\n"))
			s.line = s.line[:0]
		}
	}
}

// maxStream bounds what is kept of a stream. Each token comes in an event of up to
// 400 bytes, and the longest replies have 128,000 tokens.
const maxStream = 128 << 20

func (s *stream) readLine(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		s.data = append(append(s.data, data...), '\n')
	}
	if len(line) > 0 || len(s.data) == 0 {
		return
	}
	before := s.pending.State()
	s.pending.Add(string(s.data))
	s.data = s.data[:0]
	if s.pending.State() != before {
		s.deliver()
	}
	if s.pending.State() >= upstream.Ended {
		s.pending = nil
	}
}

func (s *stream) deliver() {
	if reply, ok := s.pending.Reply(); ok {
		s.x.take(reply)
	}
}

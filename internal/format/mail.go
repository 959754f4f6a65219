package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"path"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	"golang.org/x/net/html/charset"

	"github.com/winnow/winnow/ingest"
)

// Mail is decoded as browsers decode pages: what says ISO-8859-1 is often Windows-1252.
func init() { message.CharsetReader = charset.NewReaderLabel }

// maxMailDepth bounds the nesting of a message's parts.
const maxMailDepth = 32

// A letter writes one message.
type letter struct {
	*writer
	ctx  context.Context
	file file
}

// readMail reads a message under its subject: who wrote to whom and when, its text, and its attachments.
func readMail(ctx context.Context, f file, w *writer) error {
	data := unwrapped(f)
	if line, rest, _ := bytes.Cut(data, []byte("\n")); isPostmark(line) {
		data = rest
	}
	m, err := message.Read(bytes.NewReader(data))
	if m == nil || !slices.ContainsFunc([]string{"From", "To", "Subject", "Date", "Content-Type"}, m.Header.Has) {
		if bytes.HasPrefix(data, []byte(oleSignature)) {
			return errors.New("it is an Outlook .msg file, whatever its name: save it as .eml")
		}
		return errors.New("it is damaged, or not what its extension says: it has no mail header")
	}
	l := letter{w, ctx, f}
	subject := l.field(m, "Subject")
	w.title = subject
	if subject == "" && m.Header.Has("From") {
		subject = "(no subject)" // or it would stand under the message before it
	}
	w.heading(1, subject)
	for _, name := range []string{"From", "To", "Cc", "Bcc", "Date"} {
		value := l.field(m, name)
		if when, err := mail.ParseDate(value); name == "Date" && err == nil {
			value = when.Format("Monday 2006-01-02 15:04 -0700")
		}
		if value != "" {
			w.prose(name + ": " + value)
		}
	}
	w.end()
	return l.part(m, err, 0)
}

// unwrapped returns mail without what an editor may have added in saving it.
func unwrapped(f file) []byte {
	if bytes.HasPrefix(f.data, []byte("\xff\xfe")) || bytes.HasPrefix(f.data, []byte("\xfe\xff")) {
		if text, err := f.text(); err == nil {
			f.data = []byte(text)
		}
	}
	if !bytes.Contains(f.data, []byte("\n")) {
		f.data = bytes.ReplaceAll(f.data, []byte("\r"), []byte("\n"))
	}
	return bytes.TrimLeft(bytes.TrimPrefix(f.data, []byte("\ufeff")), "\r\n")
}

func (l letter) field(m *message.Entity, name string) string {
	value, _ := m.Header.Text(name) // in an unknown charset, it is as it was written
	return oneLine(l.decoded([]byte(value)))
}

// decoded returns text that should be UTF-8 by now, and is not if it named no charset or the wrong one.
func (l letter) decoded(data []byte) string {
	doc, err := ingest.Extract("", data, ingest.ExtractOptions{})
	if err != nil {
		doc, err = ingest.Extract("", data, l.file.ExtractOptions)
	}
	if err != nil {
		l.warn("some of its text is not in the charset that it names, and has \ufffd for what could not be read: name the right one with --encoding")
		return ingest.FromText("", "", string(data)).Text
	}
	return doc.Text
}

// part writes a part of a message, which came with an error if its encoding is unknown.
func (l letter) part(p *message.Entity, unknown error, depth int) error {
	kind, params, _ := p.Header.ContentType() // with bad parameters, kind is the whole field
	kind, _, _ = strings.Cut(strings.ToLower(kind), ";")
	switch {
	case depth > maxMailDepth:
		return fmt.Errorf("its parts nest more than %d deep", maxMailDepth)
	case kind == "multipart/encrypted" || strings.HasSuffix(kind, "pkcs7-mime"):
		l.warn("text that is encrypted, or sealed with S/MIME, was not read: save a decrypted copy")
		return nil
	case message.IsUnknownEncoding(unknown):
		l.warn("a part was not read: %v", unknown)
		return nil
	case p.MultipartReader() != nil:
		return l.parts(p, kind, depth)
	}
	data, err := io.ReadAll(p.Body)
	if err != nil {
		l.warn("it is cut off or damaged, and was read only in part")
	}
	disposition, about, _ := p.Header.ContentDisposition() // there may be none
	name := cmp.Or(about["filename"], params["name"])
	switch {
	case name == "" && disposition != "attachment" && kind == "text/html":
		return l.html(l.decoded(data))
	case name == "" && disposition != "attachment" && (kind == "text/plain" || !strings.Contains(kind, "/")):
		l.plain(l.decoded(data), params)
	case strings.HasPrefix(kind, "image/") && disposition != "attachment", strings.HasSuffix(kind, "-signature"): // logos and seals
	default:
		l.attachment(oneLine(name), kind, data)
	}
	return cmp.Or(l.err, l.ctx.Err())
}

func (l letter) parts(p *message.Entity, kind string, depth int) error {
	var best *writer
	for parts := p.MultipartReader(); ; {
		next, err := parts.NextPart()
		if next == nil {
			if err != io.EOF { //nolint:errorlint // one that is wrapped is unexpected
				l.warn("it is cut off or damaged, and was read only in part")
			}
			break
		}
		if kind == "multipart/digest" && !next.Header.Has("Content-Type") {
			next.Header.Set("Content-Type", "message/rfc822")
		}
		// Of alternatives the last is the truest: plain text does not show what is struck.
		into := l
		if kind == "multipart/alternative" {
			if t, _, _ := next.Header.ContentType(); t == "text/calendar" || strings.HasSuffix(t, "-html") || best != nil && best.lines > 0 && !isBody(t) {
				continue
			}
			into.writer = &writer{under: l.under, cells: l.cells}
		}
		if err := into.part(next, err, depth+1); err != nil {
			return err
		}
		if into.writer != l.writer && (into.lines > 0 || best == nil) {
			best = into.writer
		}
	}
	if best != nil {
		l.include(best, "")
	}
	return l.err
}

// isBody reports whether a type is one that a message's own text is read from.
func isBody(kind string) bool {
	kind = strings.ToLower(kind)
	return strings.HasPrefix(kind, "text/plain") || strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "multipart/")
}

func (l letter) html(text string) error {
	root, err := parseHTML(text)
	if err != nil {
		return err
	}
	l.under++ // below the subject
	(&page{writer: l.writer, looks: applyStyles(root), inContent: true, marksQuotes: true}).write(root)
	l.under--
	return l.err
}

// plain writes text by its paragraphs, and joins the lines that RFC 3676 has wrapped.
func (l letter) plain(text string, params map[string]string) {
	flowed := strings.EqualFold(params["format"], "flowed")
	var line strings.Builder
	open, quotes := false, ""
	for next := range strings.SplitSeq(text+"\n", "\n") {
		body := strings.TrimLeft(next, ">")
		if open && next[:len(next)-len(body)] == quotes {
			next = strings.TrimPrefix(body, " ")
		} else {
			l.prose(line.String())
			line.Reset()
			quotes = next[:len(next)-len(body)]
		}
		open = flowed && strings.HasSuffix(next, " ") && next != "-- " && strings.TrimSpace(body) != ""
		if open && strings.EqualFold(params["delsp"], "yes") {
			next = next[:len(next)-1]
		}
		line.WriteString(next)
		if strings.TrimSpace(line.String()) == "" {
			l.end()
		}
	}
}

// attachment names a file, and reads it if it is a document. Other text may be a key or a log.
func (l letter) attachment(name, kind string, data []byte) {
	f := l.file
	f.name, f.data = name, data
	if ext := map[string]string{"message/rfc822": ".eml", "application/pdf": ".pdf", "text/html": ".html", "text/csv": ".csv"}[kind]; readerFor(name).read == nil {
		f.name += ext
	}
	l.heading(2, "Attachment: "+truncate(cmp.Or(name, kind)))
	if readerFor(f.name).read != nil || slices.Contains([]string{".txt", ".md"}, strings.ToLower(path.Ext(name))) {
		l.embed(l.ctx, f, 2)
	}
}

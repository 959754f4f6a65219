package format

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/ingest"
)

// section is the location of text in a format that numbers nothing.
var section = ingest.Location{Unit: "section"}

func numbered(unit string, n int) ingest.Location {
	return ingest.Location{Unit: unit, First: n, Last: n}
}

// A writer makes Markdown, and notes where each line is from. Past a limit it sets
// err and writes no more.
type writer struct {
	title string
	under int             // the levels of heading above, in a file that is attached to another
	at    ingest.Location // of what is written next
	err   error

	text     strings.Builder
	lines    int
	marks    []ingest.Mark
	gap      bool // a blank line is due before the next
	inList   bool
	cells    int // of tables, empty ones too
	warnings []string
}

// warn tells the user something of the file, once. Past a few, more would not be read.
func (w *writer) warn(format string, args ...any) {
	const most = 10
	if text := fmt.Sprintf(format, args...); len(w.warnings) < most && !slices.Contains(w.warnings, text) {
		w.warnings = append(w.warnings, text)
	}
}

// warnHidden reports hidden parts that were read, such as `sheet "Pay"`.
func (w *writer) warnHidden(parts []string) {
	if len(parts) > 0 {
		w.warn("hidden, but read and labelled so: %s. To leave out what is hidden, add --skip-hidden-sheets", listed(parts))
	}
}

// listed joins the first few of many things.
func listed(things []string) string {
	const most = 20
	if len(things) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(things[:most], ", "), len(things)-most)
	}
	return strings.Join(things, ", ")
}

// ranges names ascending numbers of a unit: "page 2", or "pages 2, 5-7".
func ranges(unit string, numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		part := strconv.Itoa(numbers[first])
		if i > first {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts = append(parts, part)
	}
	if len(numbers) > 1 {
		unit += "s"
	}
	return unit + " " + listed(parts)
}

func (w *writer) document(name, extractor string, err error) (ingest.Document, error) {
	if err := cmp.Or(err, w.err); err != nil {
		return ingest.Document{}, err
	}
	doc := ingest.FromText(name, truncate(oneLine(w.title)), w.text.String())
	doc.Extractor = extractor
	doc.Marks = w.marks
	doc.Warnings = w.warnings
	return doc, nil
}

// line writes one line as it is.
func (w *writer) line(s string) {
	if w.text.Len()+len(s) > maxText {
		w.err = errTooMuchText
	}
	if w.err != nil {
		return
	}
	if w.gap && w.lines > 0 {
		w.text.WriteByte('\n')
		w.lines++
	}
	w.gap = false
	w.inList = false
	w.lines++
	if len(w.marks) == 0 || w.marks[len(w.marks)-1].Location != w.at {
		w.marks = append(w.marks, ingest.Mark{Line: w.lines, Location: w.at})
	}
	w.text.WriteString(s)
	w.text.WriteByte('\n')
}

// end ends a block.
func (w *writer) end() { w.gap, w.inList = true, false }

// prose adds the lines of text to the block under way.
func (w *writer) prose(text string) {
	for l := range strings.Lines(text) {
		l = oneLine(l)
		if l != "" {
			w.line(escape(l))
		}
	}
}

func (w *writer) paragraph(text string) {
	if strings.TrimSpace(text) != "" {
		w.end()
		w.prose(text)
		w.end()
	}
}

func (w *writer) heading(level int, text string) {
	text = oneLine(text)
	if text != "" {
		w.end()
		w.line(strings.Repeat("#", min(max(level, 1)+w.under, 6)) + " " + text)
		w.end()
	}
}

// item writes an item of a list, at a depth counted from 0.
func (w *writer) item(depth int, marker, text string) {
	const deepest = 8 // as in Word
	text = oneLine(text)
	if text != "" {
		w.gap = !w.inList
		w.line(strings.Repeat("  ", min(max(depth, 0), deepest)) + escape(oneLine(marker+" "+text)))
		w.gap = true
		w.inList = true
	}
}

func (w *writer) code(language, text string) {
	text = strings.Trim(visible(text), "\n")
	if strings.TrimSpace(text) != "" {
		fence, rest, _ := strings.Cut(budget.Fence(text), "\n")
		w.markdown(fence + strings.ReplaceAll(oneLine(language), "`", "") + "\n" + rest)
	}
}

// markdown writes a block that is Markdown already.
func (w *writer) markdown(text string) {
	w.end()
	for l := range strings.Lines(strings.Trim(visible(text), "\n")) {
		w.line(strings.TrimSuffix(l, "\n"))
	}
	w.end()
}

// include writes what another writer has, and repeats its warnings after a prefix.
func (w *writer) include(other *writer, prefix string) {
	w.cells = other.cells
	for _, warning := range other.warnings {
		w.warn("%s%s", prefix, warning)
	}
	w.markdown(other.text.String())
}

// escape keeps a line of prose from being taken for a heading, or from opening a
// block that would swallow the headings after it. Nothing else is escaped, since
// the text is for searching and not for rendering.
func escape(line string) string {
	if strings.Trim(line, "-") == "" || strings.Trim(line, "=") == "" || strings.HasPrefix(strings.TrimLeft(line, "#")+" ", " ") {
		return `\` + line
	}
	for _, opener := range []string{"<", "```", "~~~"} {
		if strings.HasPrefix(line, opener) {
			return `\` + line
		}
	}
	return line
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })

// visible drops a terminal's colours, and the control characters and soft hyphens that
// would break a word or a count of lines.
func visible(text string) string {
	if strings.Contains(text, "\x1b[") {
		text = colourCode().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\v' || r == '\f':
			return '\n'
		case unicode.IsControl(r) || r == '\u00ad' || r == '\u200b' || r == '\u2060' || r == '\ufeff':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(visible(text)), " ") }

// truncate shortens a title, which is sent with every hit.
func truncate(title string) string {
	const longest = 300
	return strings.ToValidUTF8(title[:min(len(title), longest)], "")
}

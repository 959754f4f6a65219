package format

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A wordText reads what only Word puts in a paragraph: hidden text, fields and the
// marks of notes. Its methods do nothing on nil.
type wordText struct {
	styles map[string]style
	fields []field           // those open, which may run over paragraphs
	marks  map[string]string // by a note's kind and id
	notes  []string          // those keys, in the order of their marks
	counts map[string]int    // of marks, by kind

	onPaper bool // nothing but its own shading can lie behind the text under way

	hidden, oldEquation bool // were met
}

// A field is an instruction, which is not shown, and then its result.
type field struct {
	instruction []byte
	hasResult   bool
}

// resolve fills in what a paragraph or a run leaves to its style, and that to others.
func (t *wordText) resolve(s style) style {
	const longestChain = 16 // and styles may be based on each other in a cycle
	for i := 0; i < longestChain && s.basedOn != ""; i++ {
		base := t.styles[s.basedOn]
		base.name = cmp.Or(base.name, strings.ToLower(s.basedOn))
		if level, ok := strings.CutPrefix(base.name, "heading"); ok && digit(level) > 0 {
			base.outline = string(rune('0' + digit(level) - 1))
		}
		s = style{cmp.Or(s.name, base.name), base.basedOn, cmp.Or(s.outline, base.outline), cmp.Or(s.list, base.list), cmp.Or(s.depth, base.depth), s.font.over(base.font)}
	}
	return s
}

func (t *wordText) font(styleID string) font {
	if t == nil {
		return font{}
	}
	return t.resolve(style{basedOn: styleID}).font
}

// element reads an element that is Word's own, or not to be shown, and reports whether n was one.
func (t *wordText) element(in *inline, n *node, f font) bool {
	if t == nil {
		return false
	}
	last := len(t.fields) - 1
	switch n.name {
	case "fldChar":
		t.fieldChar(in, n, f)
	case "instrText":
		if last >= 0 {
			t.fields[last].instruction = append(t.fields[last].instruction, n.text...)
		}
	case "fldSimple":
		return f.hidden != "on" && writeField(in, n.attr("instr"), f)
	case "t", "sym", "noBreakHyphen", "footnoteReference", "endnoteReference":
		if f.hidden == "on" || t.isIllegible(f) && strings.TrimSpace(n.value()) != "" {
			t.hidden = t.hidden || strings.TrimSpace(n.value()) != ""
			return true
		}
		if kind, ok := strings.CutSuffix(n.name, "Reference"); ok {
			in.add(t.mark(kind, n.attr("id")), look{struck: f.look().struck})
			return true
		}
		return slices.ContainsFunc(t.fields, func(f field) bool { return !f.hasResult })
	case "sdt":
		return isPrompt(n)
	case "OLEObject":
		if id := n.attr("ProgID"); strings.HasPrefix(id, "Equation.") || strings.HasPrefix(id, "MathType") {
			t.oldEquation = true
			in.apart("[equation]", look{})
		}
	default:
		return false
	}
	return true
}

// isIllegible reports whether text is of a point or less, or white on white.
func (t *wordText) isIllegible(f font) bool {
	return f.size == "1" || f.size == "2" || t.onPaper && !f.shaded && strings.EqualFold(f.colour, "FFFFFF")
}

// isPrompt reports whether a content control is not filled in, and shows only its prompt.
func isPrompt(control *node) bool { return toggleOf(control.child("sdtPr", "showingPlcHdr")) == "on" }

// mark numbers notes as Word does: in the order of their marks, whatever their ids.
func (t *wordText) mark(kind, id string) string {
	key := kind + id
	if t.marks[key] == "" {
		t.counts[kind]++
		number := strconv.Itoa(t.counts[kind])
		if kind == "endnote" {
			number = "e" + number
		}
		t.marks[key] = "[^" + number + "]"
		t.notes = append(t.notes, key)
	}
	return t.marks[key]
}

func (t *wordText) fieldChar(in *inline, n *node, f font) {
	const deepest = 20 // as in Word
	last := len(t.fields) - 1
	switch kind := n.attr("fldCharType"); {
	case kind == "begin" && last < deepest:
		t.fields = append(t.fields, field{})
		if f.hidden != "on" {
			in.add(formValue(n.child("ffData")), f.look())
		}
	case last < 0:
	case kind == "separate":
		t.fields[last].hasResult = true
	case kind == "end":
		if !t.fields[last].hasResult && f.hidden != "on" {
			writeField(in, string(t.fields[last].instruction), f)
		}
		t.fields = t.fields[:last]
	}
}

// formValue returns the state of a form's check box or list, which is not in the text.
func formValue(data *node) string {
	if box := data.child("checkBox"); box != nil {
		return checkbox(cmp.Or(toggleOf(box.child("checked")), toggleOf(box.child("default"))) == "on")
	}
	list := data.child("ddList")
	entries := slices.Collect(list.named("listEntry"))
	if i := cmp.Or(list.child("result"), list.child("default")).number("val"); 0 <= i && i < len(entries) {
		return entries[i].attr("val")
	}
	return ""
}

var (
	symbolField   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^SYMBOL +(\w+)(?:.*\\f +"([^"]*)")?`) })
	fractionField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\\f *\(([^(),;]*)[,;]([^(),;]*)\)`) })
)

// writeField writes a field that Word draws from its instruction, and reports whether it was one.
func writeField(in *inline, instruction string, f font) bool {
	instruction = strings.TrimSpace(instruction)
	if m := symbolField().FindStringSubmatch(instruction); m != nil {
		code, err := strconv.ParseInt(m[1], 0, 32)
		if err == nil {
			in.add(inFont(string(rune(code)), cmp.Or(m[2], f.name)), f.look())
		}
		return err == nil
	}
	name, rest, _ := strings.Cut(instruction, " ")
	if !strings.EqualFold(name, "EQ") {
		return false
	}
	at := 0
	for _, m := range fractionField().FindAllStringSubmatchIndex(rest, -1) {
		in.add(rest[at:m[0]], f.look())
		in.fraction(rest[m[2]:m[3]], rest[m[4]:m[5]], f.look())
		at = m[1]
	}
	in.add(rest[at:], f.look())
	return true
}

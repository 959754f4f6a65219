package ingest

import (
	"encoding/json"
	"strings"
)

const (
	costRecord     = -0.1 // between the lines of JSON Lines
	costPerBracket = 0.2  // between members, for each object or array around them
	// maxKeyDepth is the depth past which keys make no trail, and cuts cost no more.
	maxKeyDepth = 6
)

// jsonOutline cuts between members, shallow before deep, however the text is laid
// out, and makes trails of keys. It reads JSON Lines too. Whatever is not valid, such
// as JSON with comments, is cut by lines.
func jsonOutline(text string, records bool) outline {
	var o outline
	all := span{0, len(text)}
	if json.Valid([]byte(text)) {
		o.addJSON(text, all)
		return o
	}
	if !records {
		return outline{cuts: lineCuts(nil, text, all, 0)}
	}
	for _, l := range linesOf(text, all) {
		o.cuts = append(o.cuts, cut{l.start, costRecord})
		if json.Valid([]byte(text[l.start:l.end])) {
			o.addJSON(text, l.span)
		}
	}
	return o
}

// maskEscape keeps the escape of a line's end or a tab from being searched as part of the word after it.
func (o *outline) maskEscape(text string, at int) {
	if c := text[at+1]; c == 'n' || c == 'r' || c == 't' {
		if o.markup == nil {
			o.markup = newMask(text)
		}
		o.markup.hide(at, at+2)
	}
}

// addJSON outlines one valid value.
func (o *outline) addJSON(text string, value span) {
	var open []int // for each open bracket, the scope of the member being read, or -1
	var quoted span
	endMember := func(at int) {
		if member := &open[len(open)-1]; *member >= 0 {
			o.scopes[*member].end = at + 1
			*member = -1
		}
	}
	for i := value.start; i < value.end; i++ {
		switch text[i] {
		case '"':
			quoted.start = i + 1
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
					o.maskEscape(text, i-1)
				}
			}
			quoted.end = i
		case '{', '[':
			open = append(open, -1)
		case '}', ']':
			endMember(i)
			open = open[:len(open)-1]
		case ':':
			if len(open) <= maxKeyDepth {
				open[len(open)-1] = len(o.scopes)
				o.scopes = append(o.scopes, scope{span{quoted.start - 1, i}, text[quoted.start:quoted.end]})
			}
		case ',':
			endMember(i)
			next, _ := skipSpace(text, i+1)
			at := i + 1 + strings.LastIndexByte(text[i+1:next], '\n') + 1
			o.cuts = append(o.cuts, cut{at, costRecord + costPerBracket*float64(min(len(open), maxKeyDepth))})
		}
	}
}

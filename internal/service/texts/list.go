package texts

import (
	"hash/crc32"
	"slices"
	"strings"
)

// A list is cut into blocks where its content says so, and so is the list of its blocks. Two
// lists that share a stretch, wherever it stands in each, then share most of its blocks.
const minBlock, meanBlock, maxBlock = 2, 6, 32

// An Entry of a list is a note of one line, which may be empty, and any number of texts. One
// of them may be a list only if it is alone, and has no note.
type Entry struct {
	Note  string
	Texts []*Text
}

// NewList returns a list of entries. Its ends are where lists differ, so what comes before the
// first cut and after the last is in no block, but in the list itself.
func NewList(entries []Entry) *Text {
	var front, back []Entry
	for len(entries) > 0 {
		n := blockLength(entries)
		front, entries = append(front, entries[:n]...), entries[n:]
		var blocks []Entry
		for n = blockLength(entries); n < len(entries); n = blockLength(entries) {
			blocks, entries = append(blocks, Entry{Texts: []*Text{newBlock(entries[:n])}}), entries[n:]
		}
		back, entries = slices.Concat(entries, back), blocks
	}
	return newBlock(append(front, back...))
}

func blockLength(entries []Entry) int {
	for n := minBlock; n < min(len(entries), maxBlock); n++ {
		last := entries[n-1]
		sum := crc32.ChecksumIEEE([]byte(last.Note))
		if len(last.Texts) > 0 {
			sum ^= uint32(last.Texts[0].digest[0])
		}
		if sum%meanBlock == 0 {
			return n
		}
	}
	return min(len(entries), maxBlock)
}

// newBlock writes each note on a line, and an empty line for the notes of each list among its parts.
func newBlock(entries []Entry) *Text {
	var notes strings.Builder
	parts := make([]*Text, 0, len(entries))
	for _, e := range entries {
		if parts = append(parts, e.Texts...); e.Note != "" || len(e.Texts) > 0 && e.Texts[0].Kind == List {
			notes.WriteString(e.Note)
			notes.WriteByte('\n')
		}
	}
	return New(List, notes.String(), parts...)
}

// Entries returns the notes of a list that are not empty, and all its texts, each in order.
func (t *Text) Entries() (notes []string, texts []*Text) {
	var inner [][]string
	for _, part := range t.Parts {
		if part.Kind != List {
			texts = append(texts, part)
			continue
		}
		moreNotes, moreTexts := part.Entries()
		inner, texts = append(inner, moreNotes), append(texts, moreTexts...)
	}
	for line := range strings.Lines(t.Body) {
		if line == "\n" && len(inner) > 0 {
			notes, inner = append(notes, inner[0]...), inner[1:]
		} else {
			notes = append(notes, strings.TrimSuffix(line, "\n"))
		}
	}
	return notes, texts
}

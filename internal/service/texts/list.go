package texts

import (
	"hash/crc32"
	"strings"
)

// A list is cut into blocks where its content says so, and so is the list of its blocks. Two
// lists that share a stretch, wherever it stands in each, then share most of its blocks.
const minBlock, meanBlock, maxBlock = 2, 8, 32

// An Entry of a list is any number of texts, and a note of one line, which may be empty.
type Entry struct {
	Note  string
	Texts []*Text
}

// NewList returns a list of entries.
func NewList(entries []Entry) *Text {
	for {
		var blocks []Entry
		for len(entries) > 0 || len(blocks) == 0 {
			n := blockLength(entries)
			blocks, entries = append(blocks, Entry{Texts: []*Text{newBlock(entries[:n])}}), entries[n:]
		}
		if len(blocks) == 1 {
			return blocks[0].Texts[0]
		}
		entries = blocks
	}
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

func newBlock(entries []Entry) *Text {
	var notes strings.Builder
	parts := make([]*Text, 0, len(entries))
	for _, e := range entries {
		if parts = append(parts, e.Texts...); e.Note != "" {
			notes.WriteString(e.Note)
			notes.WriteByte('\n')
		}
	}
	return New(List, notes.String(), parts...)
}

// Entries returns the notes of a list that are not empty, and all its texts, each in order.
func (t *Text) Entries() (notes []string, texts []*Text) {
	for line := range strings.Lines(t.Body) {
		notes = append(notes, strings.TrimSuffix(line, "\n"))
	}
	for _, part := range t.Parts {
		if part.Kind != List {
			texts = append(texts, part)
			continue
		}
		moreNotes, moreTexts := part.Entries()
		notes, texts = append(notes, moreNotes...), append(texts, moreTexts...)
	}
	return notes, texts
}

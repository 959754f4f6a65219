package chat

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"
)

// sums are a message's digests, each made on first use. Its copies share them.
type sums struct{ json, said lazySum }

type lazySum struct {
	once sync.Once
	sum  [sha256.Size]byte
}

func (s *lazySum) get(write func(digester)) [sha256.Size]byte {
	s.once.Do(func() {
		w := digester{sha256.New()}
		write(w)
		w.Sum(s.sum[:0])
	})
	return s.sum
}

// Checksum returns the SHA-256 of the message's JSON. The message must not be zero.
func (m Message) Checksum() [sha256.Size]byte {
	return m.sums.json.get(func(w digester) { _, _ = io.WriteString(w, m.raw) }) // a hash never fails
}

// Digest identifies what a message says. It is the same however a client spells it from
// one call to the next: as a string or a list of blocks, with or without cache marks,
// thinking and fields that a model is not shown. The message must not be zero.
func (m Message) Digest() [sha256.Size]byte { return m.sums.said.get(m.writeSaid) }

func (m Message) writeSaid(w digester) {
	w.text(string(m.role), m.name)
	w.parts(m.parts)
	for _, c := range m.calls {
		w.text("call", c.ID, c.Name, c.Arguments)
	}
	for _, r := range m.results {
		w.text("result", r.CallID, strconv.FormatBool(r.IsError))
		w.parts(r.Parts)
	}
	if m.IsInstruction() {
		w.text(gjson.Get(m.raw, "clear_at").Str, gjson.Get(m.raw, "output_config").Raw)
	}
	if m.HasMedia() {
		w.sources(gjson.Parse(m.raw))
	}
}

type digester struct{ hash.Hash }

// text writes each length first, so that no two lists run together alike.
func (w digester) text(texts ...string) {
	for _, text := range texts {
		w.number(len(text))
		_, _ = io.WriteString(w, text) // a hash never fails
	}
}

func (w digester) number(n int) { _, _ = w.Write(binary.AppendUvarint(nil, uint64(n))) }

func (w digester) parts(parts []Part) {
	for _, p := range parts {
		switch {
		case p.Kind == TextPart && p.Text != "":
			w.text("text", p.Text)
		case p.Kind == OtherPart && p.Prose != "":
			w.text("prose", p.Prose)
		case p.blockType() != "":
			w.text(p.blockType())
		}
	}
}

// sourceFields hold media, or say where they are.
var sourceFields = []string{"url", "image_url", "file_url", "file_id", "file_data", "data"}

func (w digester) sources(v gjson.Result) {
	for key, value := range v.ForEach {
		if value.Type == gjson.JSON {
			w.sources(value)
		} else if slices.Contains(sourceFields, key.Str) {
			w.text(value.Str)
		}
	}
}

package keyword

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/winnow/winnow/retrieve"
)

const fieldName = "t"

// scoped puts a scope before a term, so that a posting list holds one scope's
// items only. Every item also has the empty term, whose list is the whole scope.
func scoped(scope retrieve.Scope, term string) []byte {
	key := make([]byte, 0, binary.MaxVarintLen32+len(term))
	return append(binary.AppendUvarint(key, uint64(scope)), term...)
}

// encodeRef makes a document's id. It holds all of the Ref, so that ranking need
// not ask the record for each match's parent.
func encodeRef(ref retrieve.Ref) string {
	id, _ := binary.Append(nil, binary.BigEndian, []int64{ref.ID, ref.Parent, int64(ref.Position)})
	return string(id)
}

func decodeRef(id []byte) (retrieve.Ref, error) {
	if len(id) != 24 {
		return retrieve.Ref{}, errors.New("the keyword index holds a malformed id")
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(id[8*i:])) }
	return retrieve.Ref{ID: number(0), Parent: number(1), Position: int(number(2))}, nil
}

func newDocument(f *termsField) index.Document {
	return document.NewDocument(encodeRef(f.item.Ref)).AddField(f)
}

// termsField hands bleve an item's terms, with no positions and no stored text.
type termsField struct {
	item   retrieve.Item
	counts index.TokenFrequencies
	length int
}

// Analyze runs on bleve's workers, unless it has been called before.
func (f *termsField) Analyze() {
	if f.counts != nil {
		return
	}
	counts, length := f.item.Terms()
	counts[""] = 1
	f.length = length
	f.counts = make(index.TokenFrequencies, len(counts))
	// bleve walks these twice, and waits on memory as it does. So the keys share one
	// string, and the counts are shared by every item.
	prefix := scoped(f.item.Scope, "")
	var keys strings.Builder
	keys.Grow(len(counts) * (len(prefix) + 8))
	for term, count := range counts {
		start := keys.Len()
		keys.Write(prefix)
		keys.WriteString(term)
		f.counts[keys.String()[start:]] = frequency(count)
	}
}

// commonFrequencies are never changed: bleve reads only their counts.
var commonFrequencies = func() (table [64]index.TokenFreq) {
	for count := range table {
		table[count].SetFrequency(count)
	}
	return table
}()

func frequency(count int) *index.TokenFreq {
	if count < len(commonFrequencies) {
		return &commonFrequencies[count]
	}
	f := new(index.TokenFreq)
	f.SetFrequency(count)
	return f
}

// AnalyzedLength comes back as each posting's norm, where 0 would mean "none".
func (f *termsField) AnalyzedLength() int { return max(f.length, 1) }

func (f *termsField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.counts }
func (f *termsField) Name() string                                     { return fieldName }
func (f *termsField) Options() index.FieldIndexingOptions              { return index.IndexField }
func (f *termsField) EncodedFieldType() byte                           { return 't' }
func (f *termsField) Value() []byte                                    { return nil }
func (f *termsField) ArrayPositions() []uint64                         { return nil }
func (f *termsField) NumPlainTextBytes() uint64                        { return 0 }
func (f *termsField) Size() int                                        { return len(f.item.Text) }

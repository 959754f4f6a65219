package server

import (
	"encoding/json"
	"fmt"
	"math"

	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/filter"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

var modes = map[winnowv1.SearchMode]retrieve.Mode{
	winnowv1.SearchMode_SEARCH_MODE_UNSPECIFIED: retrieve.Hybrid,
	winnowv1.SearchMode_SEARCH_MODE_HYBRID:      retrieve.Hybrid,
	winnowv1.SearchMode_SEARCH_MODE_KEYWORD:     retrieve.KeywordOnly,
	winnowv1.SearchMode_SEARCH_MODE_VECTOR:      retrieve.VectorOnly,
}

// fromStruct returns s as JSON with sorted keys, so that equal objects are equal text.
func fromStruct(field string, s *structpb.Struct) (string, error) {
	if key, ok := roundedNumber(structpb.NewStructValue(s)); ok {
		return "", fault.Invalid.Errorf("%s%s: a number this large may have been rounded: send it as a string", field, key)
	}
	data, err := json.Marshal(s.AsMap())
	if err == nil && len(data) > corpus.MaxMetadata {
		err = fmt.Errorf("it has %d bytes, and the limit is %d", len(data), corpus.MaxMetadata)
	}
	if err != nil {
		return "", fault.Invalid.Errorf("%s: %w", field, err)
	}
	return string(data), nil
}

// roundedNumber finds an id that is too long for the float that a Struct holds it in.
func roundedNumber(v *structpb.Value) (path string, ok bool) {
	for key, member := range v.GetStructValue().GetFields() {
		if path, ok := roundedNumber(member); ok {
			return "." + key + path, true
		}
	}
	for i, member := range v.GetListValue().GetValues() {
		if path, ok := roundedNumber(member); ok {
			return fmt.Sprintf("[%d]%s", i, path), true
		}
	}
	n := math.Abs(v.GetNumberValue())
	return "", n >= 1<<53 && n < 1e21 // JSON writes anything larger with an exponent, as a measure
}

func toStruct(object string) *structpb.Struct {
	s := new(structpb.Struct)
	if object != "{}" {
		_ = s.UnmarshalJSON([]byte(object)) // fromStruct wrote it
	}
	return s
}

// A filteredRequest is a request that can narrow a search of collections.
type filteredRequest interface {
	GetFilter() *structpb.Struct
	GetRoots() []string
	GetPaths() []string
}

func fromFilter(r filteredRequest) (corpus.Filter, error) {
	metadata, err := fromStruct("filter", r.GetFilter())
	if err == nil {
		_, err = filter.Parse(metadata) // even if nothing comes to be searched
	}
	return corpus.Filter{Metadata: metadata, Roots: r.GetRoots(), Paths: r.GetPaths()}, err
}

// parseEach parses a list of the provider's JSON, naming the member at fault.
func parseEach[T any](field string, format chat.Format, raw []string, parse func(chat.Format, []byte) (T, error)) ([]T, error) {
	values := make([]T, len(raw))
	for i, text := range raw {
		var err error
		if values[i], err = parse(format, []byte(text)); err != nil {
			return nil, fault.Invalid.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return values, nil
}

func toJSON[T interface{ JSON() []byte }](values []T) []string {
	return each(values, func(v T) string { return string(v.JSON()) })
}

func each[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = convert(v)
	}
	return converted
}

func toCoverage(items, embedded int) *winnowv1.Coverage {
	return &winnowv1.Coverage{Items: int32(items), WithVectors: int32(embedded)}
}

func toHit(p corpus.Passage) *winnowv1.Hit {
	d := p.Document
	return &winnowv1.Hit{
		DocumentId: d.ID, Text: p.Text, Score: p.Hit.Score, Collection: p.Collection, Root: d.Root, Path: d.Path, Title: d.Title,
		Place: assemble.ToPlace(p.Chunk.Chunk), Metadata: toStruct(d.Metadata), Scores: assemble.ToScores(p.Hit),
	}
}

func toDocumentInfo(d corpus.Document) *winnowv1.DocumentInfo {
	return &winnowv1.DocumentInfo{
		Id: d.ID, Root: d.Root, Path: d.Path, Title: d.Title, Metadata: toStruct(d.Metadata), Chunks: int32(d.ChunkCount),
		Extractor: d.Extractor, Chunker: d.Chunker, Updated: timestamppb.New(d.Updated),
	}
}

func toCollection(c corpus.Collection) *winnowv1.Collection {
	return &winnowv1.Collection{Name: c.Name, Documents: int32(c.Documents), Chunks: int32(c.Chunks), WithVectors: int32(c.Vectors), Roots: c.Roots}
}

package explain

import (
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/internal/service/assemble"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// describe says what was searched, and for what.
func describe(s *assemble.Search) *winnowv1.Searched {
	if s == nil {
		return nil
	}
	searched := &winnowv1.Searched{Settings: toStruct(fieldsOf(s.Settings)), Room: int32(s.Room), Limit: s.Limit}
	if l := s.Ledger; l != nil {
		searched.Coverage = &winnowv1.Coverage{Items: int32(l.Items), WithVectors: int32(l.Embedded)}
	}
	if s.Asked == nil || s.Asked.Text == "" {
		return searched
	}
	searched.Query = s.Asked.Text
	typed := retrieve.Readings(s.Asked.Text, s.Asked.Before)
	for _, text := range s.Asked.Spelt() {
		for _, r := range retrieve.Readings(text, s.Asked.Before) {
			respelt := !slices.ContainsFunc(typed, func(t retrieve.Reading) bool { return t.Text == r.Text })
			reading := &winnowv1.Reading{Text: r.Text, Terms: r.Terms, SpellingCorrected: respelt}
			for _, turn := range r.Before {
				reading.Before = append(reading.Before, turn.Text)
			}
			if !slices.ContainsFunc(searched.Readings, func(listed *winnowv1.Reading) bool { return proto.Equal(listed, reading) }) {
				searched.Readings = append(searched.Readings, reading)
			}
		}
	}
	return searched
}

var modes = map[retrieve.Mode]winnowv1.SearchMode{
	retrieve.KeywordOnly: winnowv1.SearchMode_SEARCH_MODE_KEYWORD,
	retrieve.VectorOnly:  winnowv1.SearchMode_SEARCH_MODE_VECTOR,
}

// fieldsOf returns those of a request's fields that settings give a value, each as JSON.
func fieldsOf(s assemble.Settings) map[string]json.RawMessage {
	ranking := map[string]any{"without": s.Without, "prefer_newer": s.PreferNewer}
	if mode, ok := modes[s.Mode]; ok {
		ranking["mode"] = mode.String()
	}
	all := map[string]any{
		"user": s.User, "session": s.Session, "shared_users": s.SharedUsers, "model": s.Model, "budget": s.Budget,
		"collections": s.Collections, "roots": s.Filter.Roots, "paths": s.Filter.Paths,
		"without_memories": s.WithoutMemories, "rerank": s.Rerank, "ranking": given(ranking), "min_relevance": s.MinRelevance,
	}
	if s.Filter.HasMetadata() {
		all["filter"] = json.RawMessage(s.Filter.Metadata)
	}
	fields := given(all)
	if s.TailBudget != nil { // for which 0 is a value
		fields["tail_budget"] = toJSON(*s.TailBudget)
	}
	return fields
}

// given leaves out the empty values.
func given(values map[string]any) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	for name, value := range values {
		if text := toJSON(value); !slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, string(text)) {
			fields[name] = text
		}
	}
	return fields
}

func toJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // strings and finite numbers always marshal
	return text
}

func toStruct(fields map[string]json.RawMessage) *structpb.Struct {
	s := new(structpb.Struct)
	_ = s.UnmarshalJSON(toJSON(fields)) // it is an object
	return s
}

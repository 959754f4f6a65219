package explain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/corpus"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

const (
	// closeEnough is how far above the least room that would do a remedy may be.
	closeEnough = 1.1
	// These are the most that a request may name.
	maxCollections, maxSharedUsers = 64, 8
)

func (in *inquiry) canReplay() bool {
	return in.search != nil && in.search.Asked != nil && in.search.Asked.Text != ""
}

func (in *inquiry) replay() assemble.Replay {
	return assemble.Replay{Assembler: in.Assembler, Tenant: in.tenant, Of: in.search}
}

// try returns what the call would make of its sources with some settings.
func (in *inquiry) try(ctx context.Context, settings assemble.Settings) (searches []*assemble.Search, err error) {
	key := string(toJSON(settings))
	if in.trials[key] == nil {
		in.trials[key], err = in.replay().Run(ctx, settings)
	}
	return in.trials[key], err
}

// widest is [inquiry.try] with all the room that could help.
func (in *inquiry) widest(ctx context.Context, settings assemble.Settings) ([]*assemble.Search, error) {
	most, err := in.replay().MostRoom(ctx)
	if err == nil {
		settings, err = in.replay().WithRoom(ctx, settings, most)
	}
	if err != nil {
		return nil, err
	}
	return in.try(ctx, settings)
}

// obstacle returns the verdict of the first of some searches that leaves the subject out.
func (s *subject) obstacle(searches []*assemble.Search) (_ assemble.Verdict, stopped bool) {
	for _, search := range searches {
		if _, v, found := s.nearest(search); !found || !v.InPrompt() {
			return v, true
		}
	}
	return assemble.Verdict{}, false
}

// advise looks for the least change to the call that lets a subject in.
func (in *inquiry) advise(ctx context.Context, s *subject) error {
	if s.Outcome == pruned {
		settings, fits, err := in.replay().Unpruned(ctx)
		if fits {
			s.Remedy = in.remedy(settings)
		}
		return err
	}
	if s.Outcome == notEmbedded {
		if err := in.embed(ctx, s); err != nil {
			return err
		}
	}
	variants, err := in.variants(ctx, s)
	if err != nil {
		return err
	}
	for _, settings := range variants {
		settings, ok, err := in.fit(ctx, s, settings)
		if err != nil && !fault.Invalid.Is(err) { // a path need not be a valid glob
			return err
		} else if ok {
			s.Remedy = in.remedy(settings)
			searches, err := in.try(ctx, settings)
			if err == nil && searches[0].Ledger.Embedded > 0 && searches[0].Ledger.Embedded < searches[0].Ledger.Items {
				s.note("vectors are still being made, and what would let it in may change with them")
			}
			return err
		}
	}
	s.note("no budget, filter or setting that was tried lets it in for this question")
	if s.fact != nil && s.fact.Salience == 0 && s.user == in.receipt.User && !in.base.WithoutMemories {
		s.note("a fact that is pinned is in every prompt")
	}
	return nil
}

// embed gives a subject its vectors ahead of their turn, as a search does its best candidates.
func (in *inquiry) embed(ctx context.Context, s *subject) error {
	searcher, err := in.Assembler.Index.Searcher(ctx, in.tenant)
	if err != nil || searcher.Embedder == nil {
		return err
	}
	// An embedder fills only for a query. If the model is down, the trials go by keyword as a call would.
	if _, err := searcher.Embedder.Query(ctx, in.search.Asked.Text); err == nil && searcher.Embedder.Fill(ctx, s.items) == nil {
		clear(in.trials)
	}
	return ctx.Err()
}

// variants returns the settings under which a subject is searched at all, the least changed first.
func (in *inquiry) variants(ctx context.Context, s *subject) ([]assemble.Settings, error) {
	settings, _, err := in.unfiltered(ctx, in.base, s)
	with := func(names []string, name string) []string {
		if slices.Contains(names, name) {
			return names
		}
		return append(slices.Clip(names), name)
	}
	switch {
	case s.doc != nil:
		settings.Collections = with(settings.Collections, s.Piece.Collection)
	case s.user != settings.User:
		settings.SharedUsers = with(settings.SharedUsers, s.user)
	default:
		settings.WithoutMemories = false
	}
	if err != nil || len(settings.Collections) > maxCollections || len(settings.SharedUsers) > maxSharedUsers {
		return nil, err
	}
	variants := []assemble.Settings{settings}
	if settings.Mode != retrieve.Hybrid || len(settings.Without) > 0 || settings.PreferNewer != "" {
		settings.Mode, settings.Without, settings.PreferNewer = retrieve.Hybrid, nil, ""
		variants = append(variants, settings)
	}
	if s.doc != nil {
		settings.Filter.Paths = []string{s.doc.Path}
		variants = append(variants, settings)
	}
	return variants, nil
}

// unfiltered returns settings without the filters that keep a subject out, and names those.
func (in *inquiry) unfiltered(ctx context.Context, settings assemble.Settings, s *subject) (_ assemble.Settings, fields []string, err error) {
	stops := func(field string, part corpus.Filter) bool {
		allowed := true
		if s.doc != nil && err == nil {
			allowed, err = in.Assembler.Corpus.Allows(ctx, part, s.doc)
		}
		if !allowed {
			fields = append(fields, field)
		}
		return !allowed
	}
	f := &settings.Filter
	if stops("filter", corpus.Filter{Metadata: f.Metadata}) {
		f.Metadata = ""
	}
	if stops("roots", corpus.Filter{Roots: f.Roots}) {
		f.Roots = nil
	}
	if stops("paths", corpus.Filter{Paths: f.Paths}) {
		f.Paths = nil
	}
	return settings, fields, err
}

// fit lifts the limits that stop a subject under some settings, and reports whether it then gets in.
func (in *inquiry) fit(ctx context.Context, s *subject, settings assemble.Settings) (_ assemble.Settings, ok bool, err error) {
	for {
		searches, err := in.try(ctx, settings)
		if err != nil {
			return settings, false, err
		}
		v, stopped := s.obstacle(searches)
		if !stopped {
			return settings, true, nil
		}
		if v.Reason != assemble.BelowFloor && v.Reason != assemble.NotAsked {
			if searches, err = in.widest(ctx, settings); err != nil {
				return settings, false, err
			}
			v, stopped = s.obstacle(searches)
		}
		switch {
		case !stopped:
			settings, err = in.leastRoom(ctx, s, settings)
			return settings, err == nil, err
		case v.Reason == assemble.BelowFloor && v.Relevance < settings.MinRelevance:
			settings.MinRelevance = math.Floor(100*v.Relevance) / 100
		case v.Reason == assemble.NotAsked && !settings.AsQuery:
			settings.AsQuery = true
		default:
			return settings, false, nil
		}
	}
}

// leastRoom returns settings with little more room than a subject needs. The most must be enough.
func (in *inquiry) leastRoom(ctx context.Context, s *subject, settings assemble.Settings) (assemble.Settings, error) {
	enough, err := in.replay().MostRoom(ctx)
	if err != nil {
		return settings, err
	}
	for short := max(in.search.Room, 20); float64(enough) > closeEnough*float64(short); {
		room := int(math.Ceil(math.Sqrt(float64(short) * float64(enough))))
		wider, err := in.replay().WithRoom(ctx, settings, room)
		if err != nil {
			return settings, err
		}
		searches, err := in.try(ctx, wider)
		if err != nil {
			return settings, err
		}
		if _, stopped := s.obstacle(searches); stopped {
			short = room
		} else {
			enough = room
		}
	}
	return in.replay().WithRoom(ctx, settings, enough)
}

// remedy says how settings differ from the call's.
func (in *inquiry) remedy(settings assemble.Settings) *winnowv1.Remedy {
	before, changes := fieldsOf(in.search.Settings), fieldsOf(settings)
	if settings.AsQuery && (!in.search.Settings.AsQuery || in.search.Asked.Partial) {
		changes["query"] = toJSON(in.search.Asked.Text)
	}
	for name, old := range before {
		if changes[name] == nil {
			changes[name] = json.RawMessage("null")
		} else if bytes.Equal(changes[name], old) {
			delete(changes, name)
		}
	}
	var steps []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		steps = append(steps, step(name, changes[name]))
	}
	if len(steps) == 0 {
		steps = []string{"ask the question again"}
	}
	return &winnowv1.Remedy{Text: strings.Join(steps, ", and "), Settings: toStruct(changes)}
}

func step(field string, value json.RawMessage) string {
	var names []string
	switch {
	case string(value) == "null":
		return "leave out " + field
	case json.Unmarshal(value, &names) == nil: // JSON would escape some letters
		return fmt.Sprintf("set %s to %s", field, strings.ReplaceAll(fmt.Sprintf("%q", names), `" "`, `", "`))
	}
	return fmt.Sprintf("set %s to %s", field, value)
}

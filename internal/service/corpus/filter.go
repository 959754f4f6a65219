package corpus

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

// Filter narrows a search to some documents. All of its parts must match.
type Filter struct {
	// Metadata is a JSON object, as [filter.Parse] reads it.
	Metadata string
	Roots    []string
	// Paths are files, folders or globs.
	Paths []string
}

// HasMetadata reports whether f goes by metadata. A request with none gives "{}".
func (f Filter) HasMetadata() bool { return len(gjson.Parse(f.Metadata).Map()) > 0 }

// isEmpty reports whether f allows every document.
func (f Filter) isEmpty() bool { return len(f.Roots)+len(f.Paths) == 0 && !f.HasMetadata() }

// A selection is what a filter allows. Without sources, that is every document.
type selection struct {
	sources map[int64]bool
	notes   []string
}

// recentFilters is how many resolved filters are kept. An editor or an agent sends
// the same one with every search, and it may allow most of a collection.
const recentFilters = 32

type filterCache = lru.Cache[[sha256.Size]byte, selection]

func newFilterCache() *filterCache {
	cache, _ := lru.New[[sha256.Size]byte, selection](recentFilters) // it refuses only a size of 0
	return cache
}

// resolveFilter returns the matching documents. The result is shared, and must not be
// changed. A document's last chunk is replaced whenever its label is, so the scopes'
// versions say when a cached one is stale.
func (c *Corpus) resolveFilter(ctx context.Context, scopes []retrieve.Scope, f Filter) (selection, error) {
	if f.isEmpty() {
		return selection{}, nil
	}
	inputs := fmt.Appendf(nil, "%q", f)
	for _, scope := range scopes {
		version, err := c.engine.Version(ctx, scope)
		if err != nil {
			return selection{}, err
		}
		inputs = fmt.Appendf(inputs, " %d@%d", scope, version)
	}
	key := sha256.Sum256(inputs)
	if s, ok := c.filters.Get(key); ok {
		return s, nil
	}
	s, err := c.matchDocuments(ctx, scopes, f)
	if err == nil {
		c.filters.Add(key, s)
	}
	return s, err
}

func (c *Corpus) matchDocuments(ctx context.Context, scopes []retrieve.Scope, f Filter) (selection, error) {
	byMetadata, err := filter.Parse(f.Metadata)
	if err != nil {
		return selection{}, err
	}
	for i, pattern := range f.Paths {
		if !doublestar.ValidatePattern(pattern) {
			return selection{}, fault.Invalid.Errorf("paths[%d]: %q is not a valid glob", i, pattern)
		}
	}

	s := selection{sources: map[int64]bool{}}
	for _, scope := range scopes {
		sources, err := c.store.Select(ctx, scope, byMetadata)
		if err == nil && len(sources) > 0 && len(f.Roots)+len(f.Paths) > 0 {
			err = c.store.Places(ctx, scope, func(source int64, root, path string) {
				if sources[source] && (len(f.Roots) > 0 && !slices.Contains(f.Roots, root) || !matchesPath(f.Paths, path)) {
					delete(sources, source)
				}
			})
		}
		if err != nil {
			return selection{}, err
		}
		maps.Copy(s.sources, sources)
	}
	s.notes, err = c.missingFields(ctx, scopes, byMetadata.Fields())
	return s, err
}

// maxMissing keeps the notes on a filter few, however many keys it has.
const maxMissing = 5

var missingNotes = map[filter.Kind]string{
	filter.Any:    "filter: no document has the key %q",
	filter.Number: "filter: no document has a number under %q",
	filter.Date:   "filter: no document has a date, such as 2024-03-01, under %q",
}

// missingFields says which fields no document has. Such a filter allows nothing or, if it
// is a negation, everything, and its key is most likely mistyped.
func (c *Corpus) missingFields(ctx context.Context, scopes []retrieve.Scope, fields []filter.Field) (notes []string, err error) {
	noted := map[string]bool{}
	for _, field := range fields {
		if noted[field.Key] || len(notes) == maxMissing {
			continue
		}
		if has, err := c.hasField(ctx, scopes, field); err != nil {
			return nil, err
		} else if !has {
			noted[field.Key] = true
			notes = append(notes, fmt.Sprintf(missingNotes[field.Kind], field.Key))
		}
	}
	return notes, nil
}

func (c *Corpus) hasField(ctx context.Context, scopes []retrieve.Scope, field filter.Field) (bool, error) {
	for _, scope := range scopes {
		if has, err := c.store.HasField(ctx, scope, field); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

func matchesPath(patterns []string, name string) bool {
	if len(patterns) == 0 {
		return true
	}
	// A file system may store an accent in another Unicode form than a keyboard types.
	name = norm.NFC.String(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(norm.NFC.String(pattern))
		pattern, anchored := strings.CutPrefix(pattern, "/")
		if pattern == "." || pattern == name || strings.HasPrefix(name, pattern+"/") {
			return true
		}
		if !anchored && !strings.Contains(pattern, "/") && isGlob(pattern) {
			pattern = "**/" + pattern
		}
		return doublestar.MatchUnvalidated(pattern, name)
	})
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

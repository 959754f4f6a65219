package corpus

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/winnow/winnow/retrieve"
)

const (
	// maxNamed bounds each list of a [Named].
	maxNamed = 5
	// minLikeness is the share of their pairs of letters that two names must have in common to be near.
	minLikeness = 0.5
)

// Named is what a tenant's collections have under a name.
type Named struct {
	Documents []Passage // without chunks
	Skips     []NamedSkip
	// Exact says that those have the name as their id or as the end of their path, and do not merely hold it.
	Exact bool
	// Near has the paths that are most like the name, if nothing has it.
	Near []string
}

// NamedSkip is a skipped file, and the collection that it was meant for.
type NamedSkip struct {
	Skip
	Collection string
}

// How a path answers to a name.
const (
	unrelated = iota
	holdsName
	hasName
)

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// naming says how a file answers to a folded name.
func naming(root, file, name string) int {
	id := "/" + fold(documentID(root, file))
	switch name = strings.TrimPrefix(name, "./"); {
	case strings.Trim(name, "/") == "": // which every folder ends with
	case strings.HasSuffix(id, "/"+strings.TrimPrefix(name, "/")):
		return hasName
	case strings.HasSuffix(file, "/") && (strings.HasPrefix("/"+name, id) || strings.HasPrefix(name+"/", fold(file))):
		return hasName // it is in this folder
	case strings.Contains(fold(file), name):
		return holdsName
	}
	return unrelated
}

// isKnownTo reports whether whoever gives a folded name may be told of a skip. What was left
// out on purpose may be private even in its name, so a part of that will not do.
func (s Skip) isKnownTo(name string) bool {
	return s.Failed || naming(s.Root, s.Path, name) == hasName || name == path.Base(fold(s.Path)) || name == stemOf(s.Path)
}

// stemOf returns a file's folded name without its folder and its extension.
func stemOf(file string) string {
	base := path.Base(fold(file))
	return cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
}

// Named looks through every collection for a document's name, or a part of one, whatever its
// case. The collections in first come first.
func (c *Corpus) Named(ctx context.Context, tenant, name string, first []string) (named Named, err error) {
	collections, err := c.store.Collections(ctx, tenant, "")
	if err != nil {
		return named, err
	}
	slices.SortStableFunc(collections, func(a, b Collection) int {
		return cmp.Compare(slices.Index(first, b.Name), slices.Index(first, a.Name))
	})
	name = fold(name)
	best, near := holdsName, newNearest(name)
	var sources []int64
	// Only the files that answer best are kept.
	answers := func(root, file string) bool {
		n := naming(root, file, name)
		if n > best {
			best, sources, named.Skips = n, nil, nil
		} else if n == unrelated {
			near.consider(file)
		}
		return n == best
	}
	names := map[retrieve.Scope]string{}
	for _, collection := range collections {
		names[collection.Scope] = collection.Name
		err := c.store.Places(ctx, collection.Scope, func(source int64, root, file string) {
			if answers(root, file) && len(sources) < maxNamed {
				sources = append(sources, source)
			}
		})
		if err != nil {
			return named, err
		}
		skips, err := c.store.Skips(ctx, collection.Scope)
		if err != nil {
			return named, err
		}
		for _, s := range skips {
			if s.isKnownTo(name) && answers(s.Root, s.Path) && len(named.Skips) < maxNamed {
				named.Skips = append(named.Skips, NamedSkip{s, collection.Name})
			}
		}
	}
	docs, err := c.store.DocumentsOf(ctx, sources)
	slices.SortFunc(docs, func(a, b Document) int { return slices.Index(sources, a.Source) - slices.Index(sources, b.Source) })
	for i, doc := range docs {
		named.Documents = append(named.Documents, Passage{Document: &docs[i], Collection: names[doc.Scope]})
	}
	if named.Exact = best == hasName; len(docs)+len(named.Skips) == 0 {
		named.Near = near.paths
	}
	return named, err
}

// nearest keeps the paths whose last part is most like a name's.
type nearest struct {
	pairs    []string
	paths    []string // the likest first
	likeness []float64
}

func newNearest(name string) *nearest { return &nearest{pairs: pairsOf(name)} }

// pairsOf leaves out the folder and the extension, which many unlike files share.
func pairsOf(file string) (pairs []string) {
	letters := []rune(" " + stemOf(file) + " ")
	for i := range len(letters) - 1 {
		pairs = append(pairs, string(letters[i:i+2]))
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

func (n *nearest) consider(file string) {
	pairs, shared := pairsOf(file), 0
	for _, pair := range pairs {
		if _, ok := slices.BinarySearch(n.pairs, pair); ok {
			shared++
		}
	}
	likeness := 2 * float64(shared) / float64(len(pairs)+len(n.pairs))
	at := 0
	for at < len(n.paths) && n.likeness[at] >= likeness {
		at++
	}
	if likeness >= minLikeness && at < maxNamed && !slices.Contains(n.paths, file) {
		size := min(len(n.paths)+1, maxNamed)
		n.paths, n.likeness = slices.Insert(n.paths, at, file)[:size], slices.Insert(n.likeness, at, likeness)[:size]
	}
}

// Names returns those of a tenant's collections, by scope.
func (c *Corpus) Names(ctx context.Context, tenant string) (map[retrieve.Scope]string, error) {
	collections, err := c.store.Collections(ctx, tenant, "")
	names := make(map[retrieve.Scope]string, len(collections))
	for _, collection := range collections {
		names[collection.Scope] = collection.Name
	}
	return names, err
}

// Passage returns the chunk with an id, if one of the collections that [Corpus.Names] gave has it.
func (c *Corpus) Passage(ctx context.Context, names map[retrieve.Scope]string, id int64) ([]Passage, error) {
	passages, err := c.read(ctx, []retrieve.Hit{{Ref: retrieve.Ref{ID: id}}}, names)
	return slices.DeleteFunc(passages, func(p Passage) bool { return p.Collection == "" }), err
}

// Allows reports whether a filter lets a search see a document.
func (c *Corpus) Allows(ctx context.Context, f Filter, doc *Document) (bool, error) {
	if f.isEmpty() {
		return true, nil
	}
	allowed, err := c.matchDocuments(ctx, []retrieve.Scope{doc.Scope}, f)
	return allowed.sources[doc.Source], err
}

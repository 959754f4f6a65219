// Package filter is the language that selects things by their metadata, such as
// {"year": {"$gte": 2024}}. It does no I/O.
//
// Metadata is reduced to [Terms], and a filter to lookups of terms. So it means the same
// whether it is matched against one object or resolved by an [Index] of many.
package filter

import (
	"maps"
	"slices"
)

// Filter is a parsed filter. The zero value matches everything.
type Filter struct {
	root   condition
	fields []Field
}

// Field is a key that a filter names, and what it takes the key's values for.
type Field struct {
	Key  string
	Kind Kind
}

// IsEmpty reports whether f has no conditions.
func (f Filter) IsEmpty() bool { return f.root == nil }

// Fields returns the fields that f names, each once.
func (f Filter) Fields() []Field { return slices.Clone(f.fields) }

// Match reports whether metadata, a JSON object, satisfies f.
func (f Filter) Match(metadata string) bool { return f.IsEmpty() || f.root.match(Terms(metadata)) }

// An Index knows the [Terms] of many things, by their ids.
type Index interface {
	// Holding returns the things that have a term which l finds. It may repeat them.
	Holding(l Lookup) ([]int64, error)
	// All returns every thing.
	All() ([]int64, error)
}

// Select returns the things in an index that satisfy f.
func (f Filter) Select(index Index) (map[int64]bool, error) {
	root := f.root
	if root == nil {
		root = allOf{}
	}
	s, err := root.resolve(index)
	if err != nil || !s.inverted {
		return s.ids, err
	}
	all, err := index.All()
	return setOf(all).and(s).ids, err
}

type condition interface {
	// match is given sorted terms.
	match(terms []string) bool
	resolve(Index) (set, error)
}

// Lookup finds any of some terms, and any term in some ranges.
type Lookup struct {
	Terms  []string
	Ranges []Range
}

// Range holds the terms from From up to, but not including, To, in the order of their bytes.
type Range struct{ From, To string }

func (l Lookup) match(terms []string) bool {
	return slices.ContainsFunc(l.Terms, func(term string) bool {
		_, ok := slices.BinarySearch(terms, term)
		return ok
	}) || slices.ContainsFunc(l.Ranges, func(r Range) bool {
		i, _ := slices.BinarySearch(terms, r.From)
		return i < len(terms) && terms[i] < r.To
	})
}

func (l Lookup) resolve(index Index) (set, error) {
	ids, err := index.Holding(l)
	return setOf(ids), err
}

type not struct{ condition }

func (n not) match(terms []string) bool { return !n.condition.match(terms) }

func (n not) resolve(index Index) (set, error) {
	s, err := n.condition.resolve(index)
	return set{s.ids, !s.inverted}, err
}

type allOf []condition

func (all allOf) match(terms []string) bool {
	return !slices.ContainsFunc(all, func(c condition) bool { return !c.match(terms) })
}

func (all allOf) resolve(index Index) (set, error) {
	result := set{map[int64]bool{}, true}
	for _, c := range all {
		s, err := c.resolve(index)
		if err != nil {
			return set{}, err
		}
		if result = result.and(s); !result.inverted && len(result.ids) == 0 {
			break
		}
	}
	return result, nil
}

func anyOf(conditions []condition) condition {
	none := make(allOf, len(conditions))
	for i, c := range conditions {
		none[i] = not{c}
	}
	return not{none}
}

// A set is some ids or, if it is inverted, all but those. So a negation costs no more
// than what it negates.
type set struct {
	ids      map[int64]bool
	inverted bool
}

func setOf(ids []int64) set {
	s := set{ids: make(map[int64]bool, len(ids))}
	for _, id := range ids {
		s.ids[id] = true
	}
	return s
}

// and returns the intersection, and uses up both sets.
func (s set) and(other set) set {
	if s.inverted {
		s, other = other, s
	}
	if s.inverted {
		maps.Copy(other.ids, s.ids)
		return other
	}
	maps.DeleteFunc(s.ids, func(id int64, _ bool) bool { return other.ids[id] == other.inverted })
	return s
}

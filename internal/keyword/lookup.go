package keyword

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/winnow/winnow/retrieve"
)

// totals are one scope's statistics, kept until the scope is next written.
type totals struct {
	items   int
	length  int64
	parents map[int64]int64
}

// Lookup implements [retrieve.Keywords].
func (x *Index) Lookup(ctx context.Context, scopes []retrieve.Scope, terms []string) (retrieve.Postings, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	snapshot, err := x.snapshot()
	if err != nil {
		return retrieve.Postings{}, err
	}
	defer snapshot.Close()
	segments, err := x.segments(snapshot)
	if err != nil {
		return retrieve.Postings{}, err
	}

	found := retrieve.Postings{Terms: make([][]retrieve.Posting, len(terms))}
	for _, scope := range scopes {
		t, err := x.totalsOf(segments, scope)
		if err != nil {
			return retrieve.Postings{}, err
		}
		found.Items += t.items
		found.Length += t.length
		if found.Parents == nil {
			found.Parents = t.parents
		} else {
			found.Parents = maps.Clone(found.Parents)
			maps.Copy(found.Parents, t.parents)
		}

		for i, term := range terms {
			if err := ctx.Err(); err != nil {
				return retrieve.Postings{}, err
			}
			if found.Terms[i], err = appendPostings(found.Terms[i], segments, scoped(scope, term)); err != nil {
				return retrieve.Postings{}, err
			}
		}
	}
	return found, nil
}

func (x *Index) snapshot() (*scorch.IndexSnapshot, error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, err
	}
	return reader.(*scorch.IndexSnapshot), nil
}

func (x *Index) totalsOf(segments []openSegment, scope retrieve.Scope) (*totals, error) {
	if t, ok := x.totals.Load(scope); ok {
		return t.(*totals), nil
	}
	all, err := appendPostings(nil, segments, scoped(scope, ""))
	if err != nil {
		return nil, err
	}
	t := &totals{items: len(all), parents: map[int64]int64{}}
	for _, posting := range all {
		t.length += int64(posting.Length)
		t.parents[posting.Parent] += int64(posting.Length)
	}
	x.totals.Store(scope, t)
	return t, nil
}

// An openSegment is one immutable part of the index, ready to be read.
type openSegment struct {
	*scorch.SegmentSnapshot
	terms segment.TermDictionary
	refs  func() ([]retrieve.Ref, error) // by document number
}

func (x *Index) segments(snapshot *scorch.IndexSnapshot) ([]openSegment, error) {
	var segments []openSegment
	live := map[uint64]bool{}
	for _, s := range snapshot.Segments() {
		terms, err := s.Segment().Dictionary(fieldName)
		if err != nil {
			return nil, err
		}
		live[s.Id()] = true
		segments = append(segments, openSegment{s, terms, func() ([]retrieve.Ref, error) { return x.refsOf(s) }})
	}
	for id := range x.refs.Range {
		if !live[id.(uint64)] {
			x.refs.Delete(id)
		}
	}
	return segments, nil
}

// refTable decodes a segment's ids once, since asking bleve for a posting's id
// costs ten times as much as reading the posting.
type refTable struct {
	once sync.Once
	refs []retrieve.Ref
	err  error
}

func (x *Index) refsOf(s *scorch.SegmentSnapshot) ([]retrieve.Ref, error) {
	entry, _ := x.refs.LoadOrStore(s.Id(), new(refTable))
	table := entry.(*refTable)
	table.once.Do(func() {
		table.refs = make([]retrieve.Ref, s.FullSize())
		for n := 0; n < len(table.refs) && table.err == nil; n++ {
			var id []byte
			if id, table.err = s.DocID(uint64(n)); table.err == nil {
				table.refs[n], table.err = decodeRef(id)
			}
		}
	})
	return table.refs, table.err
}

// lengthPosting is what every posting of a zap segment is.
type lengthPosting interface{ NormUint64() uint64 }

func appendPostings(out []retrieve.Posting, segments []openSegment, term []byte) ([]retrieve.Posting, error) {
	for _, s := range segments {
		list, err := s.terms.PostingsList(term, s.Deleted(), nil)
		if err != nil {
			return nil, err
		}
		count := list.Count()
		if count == 0 {
			continue
		}
		refs, err := s.refs()
		if err != nil {
			return nil, err
		}
		out = slices.Grow(out, int(count))
		postings := list.Iterator(true, true, false, nil)
		for {
			posting, err := postings.Next()
			if err != nil {
				return nil, err
			}
			if posting == nil {
				break
			}
			out = append(out, retrieve.Posting{
				Ref:    refs[posting.Number()],
				Count:  int32(posting.Frequency()),
				Length: int32(posting.(lengthPosting).NormUint64()),
			})
		}
	}
	return out, nil
}

package keyword

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/winnow/winnow/retrieve"
)

// Lookup implements [retrieve.Keywords].
func (x *Index) Lookup(ctx context.Context, scopes []retrieve.Scope, terms []string) (retrieve.Postings, error) {
	if len(terms) > 0 && x.largeWrites.Load() > 0 {
		x.contested.Store(time.Now().UnixNano())
	}
	found := retrieve.Postings{Terms: make([][]retrieve.Posting, len(terms))}
	err := x.read(func(segments []openSegment) (err error) {
		for _, scope := range scopes {
			err := x.withTotals(segments, scope, func(t *totals) {
				found.Items += t.items
				found.Length += t.length
			})
			if err != nil {
				return err
			}
		}
		for i, term := range terms {
			if err := ctx.Err(); err != nil {
				return err
			}
			if found.Terms[i], err = postingsOf(segments, scopes, term); err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// CountTerms implements [retrieve.TermCounter]. A list knows its length, so there is
// no need to stop at a limit.
func (x *Index) CountTerms(_ context.Context, scopes []retrieve.Scope, terms []string, _ int) ([]int, error) {
	counts := make([]int, len(terms))
	err := x.read(func(segments []openSegment) error {
		for i, term := range terms {
			for _, scope := range scopes {
				key := scoped(scope, term)
				for _, s := range segments {
					list, err := s.postings(key)
					if err != nil {
						return err
					}
					counts[i] += int(list.Count())
				}
			}
		}
		return nil
	})
	return counts, err
}

// Held returns the ids of the scope's items that the index holds, in any order.
func (x *Index) Held(_ context.Context, scope retrieve.Scope) (ids []int64, err error) {
	err = x.read(func(segments []openSegment) error {
		postings, err := postingsOf(segments, []retrieve.Scope{scope}, "")
		for _, p := range postings {
			ids = append(ids, p.ID)
		}
		return err
	})
	return ids, err
}

// postingsOf counts before it reads, since a common word's postings are too many
// to copy as they grow.
func postingsOf(segments []openSegment, scopes []retrieve.Scope, term string) ([]retrieve.Posting, error) {
	lists := make([]segment.PostingsList, 0, len(scopes)*len(segments))
	count := 0
	for _, scope := range scopes {
		key := scoped(scope, term)
		for _, s := range segments {
			list, err := s.postings(key)
			if err != nil {
				return nil, err
			}
			lists = append(lists, list)
			count += int(list.Count())
		}
	}
	postings := slices.Grow([]retrieve.Posting(nil), count)
	for i, list := range lists {
		s, start := segments[i%len(segments)], len(postings)
		var err error
		if postings, err = appendNumbered(postings, list); err == nil {
			err = s.resolveRefs(postings[start:])
		}
		if err != nil {
			return nil, err
		}
	}
	return postings, nil
}

func (x *Index) snapshot() (*scorch.IndexSnapshot, error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, err
	}
	return reader.(*scorch.IndexSnapshot), nil
}

// An openSegment is one immutable part of the index, ready to be read.
type openSegment struct {
	*scorch.SegmentSnapshot
	deleted int64 // how many of its items are deleted
	terms   segment.TermDictionary
	table   *refTable
}

// read calls use with the segments of the index as it now stands.
func (x *Index) read(use func([]openSegment) error) error {
	return x.use(func() error {
		snapshot, err := x.snapshot()
		if err != nil {
			return err
		}
		defer snapshot.Close()
		segments, err := x.segments(snapshot)
		if err == nil {
			err = use(segments)
		}
		if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			return x.markDamaged() // nothing else can go wrong in reading memory
		}
		return err
	})
}

func (x *Index) segments(snapshot *scorch.IndexSnapshot) ([]openSegment, error) {
	segments := make([]openSegment, len(snapshot.Segments()))
	for i, s := range snapshot.Segments() {
		terms, err := s.Segment().Dictionary(fieldName)
		if err != nil {
			return nil, err
		}
		table, _ := x.refs.LoadOrStore(s.Id(), new(refTable))
		segments[i] = openSegment{s, s.FullSize() - s.LiveSize(), terms, table.(*refTable)}
	}
	for id := range x.refs.Range {
		if !slices.ContainsFunc(segments, func(s openSegment) bool { return s.Id() == id.(uint64) }) {
			x.refs.Delete(id)
		}
	}
	return segments, nil
}

func (s openSegment) postings(key []byte) (segment.PostingsList, error) {
	return s.terms.PostingsList(key, s.Deleted(), nil)
}

// lengthPosting is what every posting of a zap segment is.
type lengthPosting interface{ NormUint64() uint64 }

// appendNumbered appends a list's postings, with each item's number in its segment
// in the place of its id.
func appendNumbered(out []retrieve.Posting, list segment.PostingsList) ([]retrieve.Posting, error) {
	for postings := list.Iterator(true, true, false, nil); ; {
		p, err := postings.Next()
		if p == nil || err != nil {
			return out, err
		}
		out = append(out, retrieve.Posting{
			Ref: retrieve.Ref{ID: int64(p.Number())}, Count: int32(p.Frequency()), Length: int32(p.(lengthPosting).NormUint64()),
		})
	}
}

// resolveRefs gives numbered postings their refs. It is a pass of its own so that the
// CPU can wait for many of them at once.
func (s openSegment) resolveRefs(postings []retrieve.Posting) error {
	if len(postings) == 0 {
		return nil
	}
	table := s.table
	table.once.Do(func() {
		table.refs, table.pages = make([]retrieve.Ref, s.FullSize()), make([]refPage, s.FullSize()/refsInPage+1)
	})
	refs, decoded := table.refs, int64(-1)
	for i := range postings {
		if page := postings[i].ID / refsInPage; page != decoded {
			if err := s.decodePage(page); err != nil {
				return err
			}
			decoded = page
		}
		postings[i].Ref = refs[postings[i].ID]
	}
	return nil
}

// refTable decodes a segment's ids once, since asking bleve for a posting's id costs ten
// times as much as reading the posting. It does so a page at a time, so that a small
// scope's search does not pay for a large one that was merged with it.
type refTable struct {
	once  sync.Once
	refs  []retrieve.Ref // by number
	pages []refPage
}

const refsInPage = 256

type refPage struct {
	once sync.Once
	err  error
}

func (s openSegment) decodePage(number int64) error {
	refs, page := s.table.refs, &s.table.pages[number]
	page.once.Do(func() {
		for n := number * refsInPage; n < min((number+1)*refsInPage, s.FullSize()) && page.err == nil; n++ {
			var id []byte
			if id, page.err = s.DocID(uint64(n)); page.err == nil {
				refs[n], page.err = decodeRef(id)
			}
		}
	})
	return page.err
}

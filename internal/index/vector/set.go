package vector

import (
	"slices"

	"github.com/winnow/winnow/retrieve"
)

// A set is one scope's vectors: those in its file, if it has one, and the rest in memory.
type set struct {
	file   *file
	recent table
}

func (s *set) len() int {
	if s.file == nil {
		return len(s.recent.refs)
	}
	return s.file.live + len(s.recent.refs)
}

// find returns the table and the row of an item's vector, or nil.
func (s *set) find(id int64) (*table, int) {
	if row, ok := s.recent.rows[id]; ok {
		return &s.recent, int(row)
	}
	if row, ok := s.file.find(id); ok {
		return &s.file.table, row
	}
	return nil, 0
}

// ids returns those of the items, in order.
func (s *set) ids() []int64 {
	ids := make([]int64, 0, s.len())
	if s.file != nil {
		for row, gone := range s.file.gone {
			if !gone {
				ids = append(ids, s.file.refs[row].ID)
			}
		}
	}
	for _, ref := range s.recent.refs {
		ids = append(ids, ref.ID)
	}
	slices.Sort(ids)
	return ids
}

func (s *set) check(v Packed) error {
	if s.file != nil {
		return s.file.check(v)
	}
	return s.recent.check(v)
}

func (s *set) put(ref retrieve.Ref, v Packed) error {
	if err := s.check(v); err != nil {
		return err
	}
	if _, ok := s.file.find(ref.ID); ok {
		return nil
	}
	return s.recent.put(ref, v)
}

func (s *set) remove(id int64) {
	s.recent.remove(id)
	if row, ok := s.file.find(id); ok {
		s.file.hide(row)
	}
}

func (s *set) search(query Packed, filter retrieve.Filter, top *topK) {
	if s.file != nil {
		s.file.search(query, filter, top)
	}
	s.recent.search(query, filter, top)
}

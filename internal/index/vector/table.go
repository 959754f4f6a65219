package vector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/winnow/winnow/internal/model/simd"
	"github.com/winnow/winnow/retrieve"
)

// blockRows is how many vectors share an allocation. A large scope then grows
// without being copied, and one block's products stay in the L1 cache.
const blockRows = 1024

// A table holds vectors of one scope, in no order and with no gaps.
type table struct {
	dims   int
	blocks [][]int8
	scales []float32
	refs   []retrieve.Ref
	rows   map[int64]int32 // by item id
	sketch *sketch         // nil while the table is small
	gone   []bool          // by row, in place of rows, if the table is a file's
}

func (t *table) vector(row int) Packed { return Packed{Scale: t.scales[row], Values: t.values(row)} }

func (t *table) holds(row int) bool { return t.gone == nil || !t.gone[row] }

func (t *table) values(row int) []int8 {
	return t.blocks[row/blockRows][row%blockRows*t.dims:][:t.dims]
}

func (t *table) check(v Packed) error {
	if len(t.refs) > 0 && len(v.Values) != t.dims {
		return fmt.Errorf("a vector of %d dimensions does not match the %d of those stored", len(v.Values), t.dims)
	}
	return nil
}

func (t *table) put(ref retrieve.Ref, v Packed) error {
	if err := t.check(v); err != nil {
		return err
	}
	if _, ok := t.rows[ref.ID]; ok {
		return nil // an item's text never changes, so neither does its vector
	}
	row := len(t.refs)
	if row == 0 {
		*t = table{dims: len(v.Values), rows: map[int64]int32{}}
	}
	if row%blockRows == 0 {
		t.blocks = append(t.blocks, nil)
	}
	last := &t.blocks[row/blockRows]
	if row >= blockRows && *last == nil {
		*last = make([]int8, 0, blockRows*t.dims)
	}
	*last = append(*last, v.Values...)
	t.scales = append(t.scales, v.Scale)
	t.refs = append(t.refs, ref)
	t.rows[ref.ID] = int32(row)
	if t.sketch != nil {
		t.sketch.bits = t.sketch.appendBits(t.sketch.bits, v)
	}
	return nil
}

// updateSketch builds a sketch once the table is large, and again when it has doubled,
// since its mean may have moved.
func (t *table) updateSketch() {
	if len(t.refs) < minSketched {
		t.sketch = nil
	} else if t.sketch == nil || len(t.refs) >= 2*t.sketch.builtFrom {
		t.sketch = newSketch(t)
	}
}

// remove moves the last vector into the place of id's.
func (t *table) remove(id int64) {
	row, ok := t.rows[id]
	if !ok {
		return
	}
	last := len(t.refs) - 1
	copy(t.values(int(row)), t.values(last))
	t.scales[row], t.refs[row] = t.scales[last], t.refs[last]
	t.rows[t.refs[row].ID] = row
	delete(t.rows, id)
	if t.sketch != nil {
		t.sketch.remove(int(row))
	}

	t.scales, t.refs = t.scales[:last], t.refs[:last]
	t.blocks[last/blockRows] = t.blocks[last/blockRows][:last%blockRows*t.dims]
	t.blocks = slices.Delete(t.blocks, (last+blockRows-1)/blockRows, len(t.blocks))
}

func (t *table) cosine(row int, query Packed) float64 {
	var dot [1]int32
	simd.DotRows(dot[:], t.values(row), query.Values)
	return float64(float32(dot[0]) * t.scales[row] * query.Scale)
}

// search offers top the vectors that pass filter and may be among the closest.
func (t *table) search(query Packed, filter retrieve.Filter, top *topK) {
	if t.sketch == nil {
		t.scan(query, filter, top)
		return
	}
	unfiltered := filter.Parents == nil && filter.Before == nil // then no ref need be fetched from memory
	list := t.sketch.shortlist(query, max(shortlistFactor*top.limit, minShortlist), func(row int) bool {
		return t.holds(row) && (unfiltered || filter.Allows(t.refs[row]))
	})
	for _, l := range list {
		if cosine := t.cosine(int(l.row), query); cosine >= top.cutoff {
			top.add(retrieve.Neighbor{Ref: t.refs[l.row], Cosine: cosine})
		}
	}
}

// scan offers every vector that passes filter to top.
func (t *table) scan(query Packed, filter retrieve.Filter, top *topK) {
	var products [blockRows]int32
	for i, block := range t.blocks {
		dots := products[:len(block)/t.dims]
		simd.DotRows(dots, block, query.Values)
		for j, dot := range dots {
			row := i*blockRows + j
			cosine := float64(float32(dot) * t.scales[row] * query.Scale)
			if cosine >= top.cutoff && t.holds(row) && filter.Allows(t.refs[row]) {
				top.add(retrieve.Neighbor{Ref: t.refs[row], Cosine: cosine})
			}
		}
	}
}

// topK keeps the closest neighbours that are added to it, up to a limit.
type topK struct {
	limit  int
	cutoff float64 // nothing below it can be among them
	found  []retrieve.Neighbor
}

func (n *topK) add(neighbor retrieve.Neighbor) {
	n.found = append(n.found, neighbor)
	if len(n.found) >= 2*n.limit {
		n.cutoff = n.sorted()[n.limit-1].Cosine
	}
}

func (n *topK) sorted() []retrieve.Neighbor {
	slices.SortFunc(n.found, func(a, b retrieve.Neighbor) int {
		return cmp.Or(cmp.Compare(b.Cosine, a.Cosine), cmp.Compare(a.ID, b.ID))
	})
	n.found = n.found[:min(len(n.found), n.limit)]
	return n.found
}

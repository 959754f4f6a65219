package format

import (
	"cmp"
	"math"
	"slices"
	"unicode"
)

// A box is where something stands on a page or a slide. Its top is less than its bottom.
type box struct{ left, top, right, bottom float64 }

func (b box) bounds() box { return b }

func (b box) union(c box) box {
	return box{min(b.left, c.left), min(b.top, c.top), max(b.right, c.right), max(b.bottom, c.bottom)}
}

type boxed interface{ bounds() box }

func boundsOf[T boxed](items []T) box {
	all := items[0].bounds()
	for _, item := range items {
		all = all.union(item.bounds())
	}
	return all
}

// A layout puts things in reading order by cutting their space where it is empty: into
// columns if it can, else into bands, and each of those again.
type layout[T boxed] struct {
	// byRows reports whether two neighbouring columns are read across, as a table is.
	byRows func(left, right []T) bool
	// across orders columns that are read so.
	across func([]T) []T
	// ends reports whether all above a gap is read before all below it, whatever columns
	// they share. It may be nil.
	ends func(above, below []T) bool
	// rest orders things that no empty space divides.
	rest        func([]T) []T
	rightToLeft bool
}

// maxOrdered bounds the things that are put in order, which takes quadratic time.
const maxOrdered = 1000

func (l layout[T]) order(items []T) []T {
	if len(items) > maxOrdered {
		return items
	}
	return l.cut(items, 0)
}

func (l layout[T]) cut(items []T, depth int) (ordered []T) {
	const deepest = 12
	if len(items) < 2 || depth > deepest {
		return l.rest(items)
	}
	bands := bandsOf(items)
	if parts := l.sections(bands); len(parts) > 1 {
		for _, part := range parts {
			ordered = append(ordered, l.cut(part, depth+1)...)
		}
		return ordered
	}
	if columns := columnsOf(items); len(columns) > 1 {
		return l.cutColumns(columns, depth)
	}
	if len(bands) == 1 {
		return l.rest(items)
	}
	// Bands that leave the same gutter are parts of the same columns.
	for len(bands) > 0 {
		group, n := bands[0], 1
		for ; n < len(bands); n++ {
			more := slices.Concat(group, bands[n])
			if len(columnsOf(more)) < 2 || !continuesColumns(group, bands[n]) {
				break
			}
			group = more
		}
		ordered = append(ordered, l.cut(group, depth+1)...)
		bands = bands[n:]
	}
	return ordered
}

// sections joins the bands that nothing parts. A title or a closing line is parted from
// the columns that it stands between, even if it is too short to reach them.
func (l layout[T]) sections(bands [][]T) (parts [][]T) {
	all := slices.Concat(bands...)
	start, end := 0, 0
	for i, band := range bands[:len(bands)-1] {
		end += len(band)
		above, below := all[start:end], all[end:]
		if i == 0 && blocksGutter(above, below) || i == len(bands)-2 && blocksGutter(below, above) || l.ends != nil && l.ends(above, below) {
			parts = append(parts, above)
			start = end
		}
	}
	return append(parts, all[start:])
}

func blocksGutter[T boxed](band, rest []T) bool {
	columns := columnsOf(rest)
	for i := 1; i < len(columns) && len(band) == 1; i++ {
		middle := (boundsOf(columns[i-1]).right + boundsOf(columns[i]).left) / 2
		if b := band[0].bounds(); b.left < middle && middle < b.right && b.left > boundsOf(columns[i-1]).left+(b.right-b.left)/4 {
			return true
		}
	}
	return false
}

// continuesColumns reports whether a band belongs with the one above. Things that
// only stand to one side of each other, like a date and an address, are no columns.
func continuesColumns[T boxed](above, band []T) bool {
	return len(columnsOf(above)) > 1 || len(columnsOf(band)) > 1
}

func (l layout[T]) cutColumns(columns [][]T, depth int) (ordered []T) {
	var parts [][]T
	for len(columns) > 0 {
		n := 1
		for n < len(columns) && l.byRows(columns[n-1], columns[n]) {
			n++
		}
		if n > 1 {
			parts = append(parts, l.across(slices.Concat(columns[:n]...)))
		} else {
			parts = append(parts, l.cut(columns[0], depth+1))
		}
		columns = columns[n:]
	}
	if l.rightToLeft {
		slices.Reverse(parts)
	}
	return slices.Concat(parts...)
}

func columnsOf[T boxed](items []T) [][]T {
	return separate(items, func(b box) (float64, float64) { return b.left, b.right })
}

func bandsOf[T boxed](items []T) [][]T {
	return separate(items, func(b box) (float64, float64) { return b.top, b.bottom })
}

// separate groups the things that overlap along one axis.
func separate[T boxed](items []T, extent func(box) (from, to float64)) (groups [][]T) {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b T) int {
		x, _ := extent(a.bounds())
		y, _ := extent(b.bounds())
		return cmp.Compare(x, y)
	})
	reach := math.Inf(-1)
	for i, item := range items {
		from, to := extent(item.bounds())
		if i == 0 || from > reach {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], item)
		reach = max(reach, to)
	}
	return groups
}

// direction is the letters of a text that run from right to left, less the others.
func direction(text string) (balance int) {
	for _, r := range text {
		if r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance
}

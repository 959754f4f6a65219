package vector

import (
	"slices"

	"github.com/winnow/winnow/internal/model/simd"
)

const (
	// minSketched is the size from which a table is searched through a sketch.
	// Below it, reading every vector takes about a millisecond.
	minSketched = 1 << 15
	// shortlistFactor is how many vectors are read in full for each neighbour wanted,
	// and minShortlist the fewest. BenchmarkRecall says what they lose.
	shortlistFactor, minShortlist = 20, 2000
	// meanSample is about how many vectors the mean is taken from.
	meanSample = 4096
)

// A sketch holds one bit for each value of a table's vectors: whether it is above
// the mean of its dimension. Close vectors differ in few bits, which are an
// eighth as much to read. The mean matters, as some models put every text in one
// narrow cone, where plain signs would all agree.
type sketch struct {
	mean      []float32
	builtFrom int // how many vectors the table had when the mean was taken
	words     int // in each row
	bits      []uint64
}

// emptySketch takes its mean from a sample, which is not empty.
func emptySketch(sample []Packed) *sketch {
	dims := len(sample[0].Values)
	k := &sketch{mean: make([]float32, dims), words: (dims + 63) / 64}
	for _, v := range sample {
		for i, value := range v.Values {
			k.mean[i] += float32(value) * v.Scale / float32(len(sample))
		}
	}
	return k
}

func newSketch(t *table) *sketch {
	rows := len(t.refs)
	var sample []Packed
	for row := 0; row < rows; row += max(1, rows/meanSample) {
		sample = append(sample, t.vector(row))
	}
	k := emptySketch(sample)
	k.builtFrom, k.bits = rows, make([]uint64, 0, rows*k.words)
	for row := range rows {
		k.bits = k.appendBits(k.bits, t.vector(row))
	}
	return k
}

func (k *sketch) appendBits(to []uint64, v Packed) []uint64 {
	for start := 0; start < len(v.Values); start += 64 {
		values := v.Values[start:min(start+64, len(v.Values))]
		var word uint64
		for i, mean := range k.mean[start:][:len(values)] {
			var bit uint64
			if float32(values[i])*v.Scale > mean {
				bit = 1
			}
			word = word<<1 | bit
		}
		to = append(to, word)
	}
	return to
}

// remove moves the last row into the place of another, as the table does.
func (k *sketch) remove(row int) {
	last := len(k.bits) - k.words
	copy(k.bits[row*k.words:], k.bits[last:])
	k.bits = k.bits[:last]
}

// A candidate is a row and its Hamming distance from a query.
type candidate struct{ row, distance int32 }

// shortlist returns, of the rows that are allowed, the n whose bits are closest to
// the query's, and any that are as close.
func (k *sketch) shortlist(query Packed, n int, allowed func(row int) bool) []candidate {
	var (
		wanted    = k.appendBits(nil, query)
		list      = make([]candidate, 0, 4*n)
		counts    = make([]int, 64*k.words+1) // of the candidates, by distance
		cutoff    = int32(64 * k.words)       // the furthest that can still be among the n
		within    int                         // how many of the candidates are no further
		distances [blockRows]int32
	)
	for first, rows := 0, len(k.bits)/k.words; first < rows; first += blockRows {
		block := distances[:min(blockRows, rows-first)]
		simd.DifferingBits(block, k.bits[first*k.words:][:len(block)*k.words], wanted)
		for i, distance := range block {
			if distance > cutoff || !allowed(first+i) {
				continue
			}
			list = append(list, candidate{int32(first + i), distance})
			counts[distance]++
			within++
			for within-counts[cutoff] >= n {
				within -= counts[cutoff]
				cutoff--
			}
		}
	}
	return slices.DeleteFunc(list, func(l candidate) bool { return l.distance > cutoff })
}

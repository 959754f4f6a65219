package simd

// DotRows sets dst[i] to the dot product of query with row i of rows, which
// holds len(dst) rows of len(query) values. Every value must be within ±127.
// Any dimension works; multiples of 32 are fastest.
func DotRows(dst []int32, rows, query []int8) {
	dim := len(query)
	if len(rows) != len(dst)*dim {
		panic("simd: DotRows needs len(dst) rows of len(query) values")
	}
	for i := range dst {
		dst[i] = dot(rows[i*dim:], query)
	}
}

func dot(row, query []int8) (sum int32) {
	row = row[:len(query)]
	for i, q := range query {
		sum += int32(row[i]) * int32(q)
	}
	return sum
}

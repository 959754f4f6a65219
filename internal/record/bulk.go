package record

import "strings"

// bulkSizes are how many rows a statement may add. They are few, since each is prepared and kept.
var bulkSizes = []int{64, 8, 1}

// A bulk adds many rows with few statements, each of which is a round trip to PostgreSQL.
type bulk struct {
	queries []string // for each of bulkSizes
}

func newBulk(table string, columns ...string) bulk {
	var b bulk
	row := ", (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	for _, size := range bulkSizes {
		b.queries = append(b.queries, "INSERT INTO "+table+" ("+strings.Join(columns, ", ")+") VALUES"+strings.Repeat(row, size)[1:])
	}
	return b
}

// addAll adds a row for each value, in order.
func addAll[T any](q querier, b bulk, values []T, row func(T) []any) error {
	var args []any
	for i, size := range bulkSizes {
		for ; len(values) >= size; values = values[size:] {
			args = args[:0]
			for _, value := range values[:size] {
				args = append(args, row(value)...)
			}
			if _, err := q.exec(b.queries[i], args...); err != nil {
				return err
			}
		}
	}
	return nil
}

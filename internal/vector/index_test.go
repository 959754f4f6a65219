package vector_test

import (
	"testing"

	"github.com/winnow/winnow/internal/search/indextest"
	"github.com/winnow/winnow/internal/vector"
)

func TestConformance(t *testing.T) {
	indextest.Vectors(t, func(_ *testing.T, r *indextest.Record) func() indextest.VectorIndex {
		return func() indextest.VectorIndex { return vector.New(r, indextest.Space) }
	})
}

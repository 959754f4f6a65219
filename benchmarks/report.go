package benchmarks

import (
	"encoding/json"
	"io"

	"github.com/winnow/winnow/benchmarks/internal/report"
)

// A Report is the outcome of a suite. It marshals as the JSON that
// "winnow bench --json" prints.
type Report struct{ figures *report.Report }

// WriteTable prints each figure's mean and interval, for people.
func (r *Report) WriteTable(w io.Writer) error { return r.figures.WriteTable(w) }

// WriteCases prints each question's part of each figure, for people.
func (r *Report) WriteCases(w io.Writer) error { return r.figures.WriteCases(w) }

// MarshalJSON implements [json.Marshaler].
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.figures) }

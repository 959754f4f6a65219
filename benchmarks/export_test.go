package benchmarks

import "github.com/winnow/winnow/benchmarks/internal/report"

// Figures lets the tests look inside a report.
func (r *Report) Figures() *report.Report { return r.figures }

package report_test

import (
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/benchmarks/internal/report"
)

func ExampleReport() {
	r := report.Report{Suite: "mine", Notes: []string{"Two questions prove little."}}
	r.Add("mine", "all", "evidence", []report.Case{{ID: "a", Value: 1}, {ID: "b", Value: 0.5}})
	r.Add("mine", "all", "tokens", []report.Case{{ID: "a", Value: 900}, {ID: "b", Value: 700}})
	r.Add("theirs", "all", "evidence", []report.Case{{ID: "a", Value: 0.5}, {ID: "b", Value: 0.5}})
	_ = r.WriteTable(os.Stdout)
	// Output:
	// mine: means, with 95% intervals
	//
	// all (n=2)   evidence               tokens
	//   mine      0.750 [0.500, 1.000]   800 [700, 900]
	//   theirs    0.500 [0.500, 0.500]   -
	//
	// Two questions prove little.
}

func TestIntervalIsThatOfAProportionAndRepeats(t *testing.T) {
	cases := make([]report.Case, 400)
	for i := range cases {
		cases[i].Value = float64(i % 2)
	}
	var r report.Report
	r.Add("a", "all", "f", cases)
	r.Add("b", "all", "f", cases)
	f, _ := r.Figure("a", "all", "f")
	if margin := 1.96 * 0.5 / 20; f.Mean != 0.5 || math.Abs(f.Low-(0.5-margin)) > 0.006 || math.Abs(f.High-(0.5+margin)) > 0.006 {
		t.Errorf("got %v [%v, %v], want 0.5 ± %v", f.Mean, f.Low, f.High, margin)
	}
	if again, _ := r.Figure("b", "all", "f"); !cmp.Equal(f, again) {
		t.Error("the same cases gave another interval")
	}
}

func TestSetsCountAlike(t *testing.T) {
	var r report.Report
	r.Add("a", "all", "f", []report.Case{{Value: 1, Set: "x"}, {Value: 1, Set: "x"}, {Value: 1, Set: "x"}, {Value: 0, Set: "y"}})
	if f, _ := r.Figure("a", "all", "f"); f.Mean != 0.5 || f.Low != 0.5 || f.High != 0.5 {
		t.Errorf("got %v [%v, %v], want 0.5 throughout", f.Mean, f.Low, f.High)
	}
}

package audit

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

func TestAForecastIsInTheProvidersCountsAndKeepsItsMisses(t *testing.T) {
	// The provider counts 5,000 tokens that the log lacks, and two for each of Winnow's.
	var billed []transcript.Call
	var whole []prompt
	for i, cached := range []int{0, 25000, 45000, 65000, 0} {
		tokens := 10000 * (i + 1)
		input := 5000 + 2*tokens
		whole = append(whole, prompt{tokens: tokens})
		billed = append(billed, transcript.Call{Reply: i, Usage: upstream.Usage{Input: input, Cached: cached, Written: input - cached}})
	}
	fitted := []prompt{whole[0], whole[1], {tokens: 15000, compactions: 1}, {tokens: 25000, compactions: 1}, {tokens: 35000, compactions: 1}}
	want := []upstream.Usage{
		billed[0].Usage, billed[1].Usage,
		{Input: 35000, Cached: 25000, Written: 10000},
		{Input: 55000, Cached: 35000, Written: 20000},
		{Input: 75000, Written: 75000},
	}
	if diff := cmp.Diff(want, forecast(billed, fitted, fitScale(billed, whole))); diff != "" {
		t.Error(diff)
	}
}

func TestAForecastLosesAsMuchOfTheCacheAsTheLogDid(t *testing.T) {
	var billed []transcript.Call
	for i, u := range []upstream.Usage{{Input: 10000}, {Input: 100000, Cached: 10000}, {Input: 101000, Cached: 85000}, {Input: 100000}} {
		billed = append(billed, transcript.Call{Reply: i, Usage: u})
	}
	fitted := []prompt{{tokens: 10000}, {tokens: 40000, compactions: 1}, {tokens: 41000, compactions: 1}, {tokens: 42000, compactions: 1}}
	// The last prompt is a little shorter, which does not make its miss a compaction of the agent's.
	if got := forecast(billed, fitted, scale{ratio: 1}); got[2].Cached != 25000 || got[3].Cached != 0 {
		t.Errorf("got %+v", got)
	}
}

package corpus

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/retrieve"
)

// prior returns, for a search, what its documents' paths add to their chunks' scores.
func (c *Corpus) prior(s signals) func(context.Context, []int64, map[string]float64) (map[int64]float64, error) {
	if s.fileName == 0 && s.supporting == 0 && s.prose == 0 {
		return nil
	}
	return func(ctx context.Context, sources []int64, asked map[string]float64) (map[int64]float64, error) {
		paths, err := c.store.Paths(ctx, sources)
		priors := map[int64]float64{}
		for source, name := range paths {
			if !ingest.IsCode(name) {
				priors[source] = s.prose
			} else if role := supportingRole(name); role != "" && asked[role] == 0 {
				priors[source] = s.supporting
			}
			if looksLikeFile(name) {
				priors[source] += s.fileName * named(name, asked)
			}
		}
		return priors, err
	}
}

// named returns how far a query and a file's name say the same: how much of the name
// is in the query, marked down if that is little of the query.
func named(file string, asked map[string]float64) float64 {
	name, _, _ := strings.Cut(strings.TrimLeft(path.Base(file), "."), ".")
	if folderNames[strings.ToLower(name)] {
		name = path.Base(path.Dir(file))
	}
	counts, _ := retrieve.Item{Text: name}.Terms()
	// Of several terms, the longest is the whole name and the rest are its parts.
	terms := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var parts, ofQuery float64
	for i, term := range terms {
		if i == 0 && len(terms) > 1 {
			ofQuery += asked[term]
		} else if share := shareOf(term, asked); share > 0 {
			parts, ofQuery = parts+1, ofQuery+share
		}
	}
	if ofQuery == 0 {
		return 0
	}
	ofName := parts / float64(max(len(terms)-1, 1))
	if asked[terms[0]] > 0 {
		ofName = 1
	}
	return ofName * ofName * math.Sqrt(min(ofQuery, 1))
}

// shareOf returns the share of the query's term that is term or begins like it, as
// "configur" does like "config", and "log" like "logger".
func shareOf(term string, asked map[string]float64) (share float64) {
	for other, s := range asked {
		short, long := min(len(term), len(other)), max(len(term), len(other))
		if (short == long || short >= 4 || short == 3 && long <= 6) && term[:short] == other[:short] {
			share = max(share, s)
		}
	}
	return share
}

// folderNames are the names of files that stand for their folder.
var folderNames = map[string]bool{"index": true, "__init__": true, "mod": true, "doc": true, "readme": true, "main": true}

// supportingRole returns, for code that uses or repeats what others define, the
// term by which a query asks for its kind. These are the conventions of Go, Python,
// JavaScript, Rust, Java and C, not of any one project.
func supportingRole(file string) string {
	folder, base := path.Split(file)
	for part := range strings.SplitSeq(strings.ToLower(folder), "/") {
		if role := supportingFolders[strings.Trim(part, "_.")]; role != "" {
			return role
		}
	}
	stem := strings.TrimSuffix(base, path.Ext(base))
	words := strings.FieldsFunc(strings.ToLower(stem), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	switch {
	case strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") || len(words) > 1 && words[0] == "test":
		return "test"
	case len(words) > 1:
		return supportingSuffixes[words[len(words)-1]]
	}
	return ""
}

var (
	supportingFolders = map[string]string{
		"test": "test", "tests": "test", "testdata": "test", "testutil": "test", "testutils": "test", "fixtures": "test", "e2e": "test", "mocks": "mock",
		"example": "exampl", "examples": "exampl", "samples": "exampl",
		"bench": "benchmark", "benches": "benchmark", "benchmarks": "benchmark",
		"vendor": "vendor", "third_party": "vendor", "generated": "generat",
	}
	supportingSuffixes = map[string]string{
		"test": "test", "tests": "test", "spec": "test", "unittest": "test", "mock": "mock",
		"pb": "generat", "pb2": "generat", "gen": "generat", "generated": "generat",
	}
)

package corpus

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/retrieve"
)

// rank adds to hits what their files' paths say, and sorts them again.
func (c *Corpus) rank(ctx context.Context, query string, s signals, hits []retrieve.Hit) error {
	if s.fileName == 0 && s.supporting == 0 {
		return nil
	}
	bonus := map[int64]float64{}
	for _, hit := range hits {
		bonus[hit.Parent] = 0
	}
	paths, err := c.store.Paths(ctx, slices.Collect(maps.Keys(bonus)))
	if err != nil {
		return err
	}
	asked := termsOf(query)
	for source, name := range paths {
		if !looksLikeFile(name) {
			continue
		}
		bonus[source] = s.fileName * named(name, asked)
		if role := supportingRole(name); role != "" && !asked[role] {
			bonus[source] += s.supporting
		}
	}
	for i := range hits {
		hits[i].Score += bonus[hits[i].Parent]
	}
	retrieve.SortHits(hits)
	return nil
}

func termsOf(text string) map[string]bool {
	counts, _ := retrieve.Item{Text: text}.Terms()
	terms := make(map[string]bool, len(counts))
	for term := range counts {
		terms[term] = true
	}
	return terms
}

// named returns how much of a file's name is among the terms of a query.
func named(file string, asked map[string]bool) float64 {
	name, _, _ := strings.Cut(strings.TrimLeft(path.Base(file), "."), ".")
	if folderNames[strings.ToLower(name)] {
		name = path.Base(path.Dir(file))
	}
	terms := slices.Collect(maps.Keys(termsOf(name)))
	if len(terms) == 0 {
		return 0
	}
	// Of several terms, the longest is the whole name and the rest are its parts.
	slices.SortFunc(terms, func(a, b string) int { return len(b) - len(a) })
	if asked[terms[0]] {
		return 1
	}
	if len(terms) > 1 {
		terms = terms[1:]
	}
	found := 0.0
	for _, term := range terms {
		if asked[term] || abbreviates(term, asked) {
			found++
		}
	}
	return found * found / float64(len(terms)*len(terms))
}

// abbreviates reports whether a term and one that is asked begin alike, as do
// "config" and "configur", or "logger" and "log".
func abbreviates(term string, asked map[string]bool) bool {
	for other := range asked {
		short, long := min(len(term), len(other)), max(len(term), len(other))
		if (short >= 4 || short == 3 && long <= 6) && term[:short] == other[:short] {
			return true
		}
	}
	return false
}

// folderNames are the names of files that stand for their folder.
var folderNames = map[string]bool{"index": true, "__init__": true, "mod": true, "doc": true, "readme": true, "main": true}

// supportingRole returns, for a file that uses or repeats what others define, the
// term by which a query asks for its kind. These are the conventions of Go, Python,
// JavaScript, Rust, Java and C, not of any one project.
func supportingRole(file string) string {
	folder, base := path.Split(file)
	if proseExtensions[strings.ToLower(path.Ext(base))] {
		return "" // a page of a manual, or a lab's notes, is no less an answer under tests/
	}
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
	proseExtensions   = map[string]bool{".md": true, ".mdx": true, ".markdown": true, ".rst": true, ".pdf": true, ".docx": true}
	supportingFolders = map[string]string{
		"test": "test", "tests": "test", "testdata": "test", "fixtures": "test", "e2e": "test", "mocks": "mock",
		"example": "exampl", "examples": "exampl", "samples": "exampl",
		"bench": "benchmark", "benches": "benchmark", "benchmarks": "benchmark",
		"vendor": "vendor", "third_party": "vendor", "generated": "generat",
	}
	supportingSuffixes = map[string]string{
		"test": "test", "tests": "test", "spec": "test", "unittest": "test", "mock": "mock",
		"pb": "generat", "pb2": "generat", "gen": "generat", "generated": "generat",
	}
)

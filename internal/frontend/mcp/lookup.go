package mcp

import (
	"context"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// lookupBudget holds a short function and some twenty lines that use it.
	lookupBudget = 1000
	// lookupDepth is how many chunks are read for a name's uses, at that budget or under.
	lookupDepth = 300
	// maxHits is the most that one search of the API returns.
	maxHits = 1000
	// likely is how far under the best score a hit is still worth its whole text.
	// Scores are log-odds, so that is a twelfth of the best hit's chance.
	likely = 2.5
)

// A lookup is where a name stands in the collections.
type lookup struct {
	name
	// definitions are the likeliest chunks that define it.
	definitions []*winnowv1.Hit
	// uses are all the chunks that hold it or lie within its definition, best first.
	uses []*winnowv1.Hit
	// partial says that there may be further uses.
	partial bool
}

// lookUp finds a name's definitions and uses. It returns nil unless the collections
// show the name to be one of code, or lack it altogether.
func (s *Server) lookUp(ctx context.Context, search *winnowv1.SearchRequest, n name, tokens int) (*lookup, error) {
	r := proto.CloneOf(search)
	r.Query = n.word
	r.Limit = int32(min(lookupDepth*max(tokens/lookupBudget, 1), maxHits))
	r.Ranking = &winnowv1.Ranking{Mode: winnowv1.SearchMode_SEARCH_MODE_KEYWORD}
	found, err := s.api.Search(ctx, r)
	if err != nil {
		return nil, err
	}
	r.Ranking.Without = []string{"definition"}
	plain, err := s.api.Search(ctx, r)
	if err != nil {
		return nil, err
	}

	l := &lookup{name: n}
	pattern := n.pattern()
	holds := func(hit *winnowv1.Hit) bool { return pattern.MatchString(hit.GetText()) }
	for _, hit := range definers(found.GetHits(), plain.GetHits()) {
		if holds(hit) && n.qualifies(hit) && (l.definitions == nil || hit.GetScore() > l.definitions[0].GetScore()-likely) {
			l.definitions = append(l.definitions, hit)
		}
	}
	var others []*winnowv1.Hit
	for i, hit := range found.GetHits() {
		switch {
		case !holds(hit) && !n.encloses(hit):
			continue
		case n.qualifies(hit):
			l.uses = append(l.uses, hit)
		default:
			others = append(others, hit)
		}
		l.partial = i >= int(r.Limit)*9/10
	}
	if l.uses == nil && others == nil && onlyInCode.MatchString(n.word) {
		return l, nil
	}
	// A language that the chunker does not parse has no definitions, nor has a field or a library.
	if l.definitions == nil && (!n.isCodeIn(l.uses) || n.isFileIn(found.GetHits())) {
		return nil, nil
	}
	l.uses = append(l.uses, others...)
	return l, nil
}

// definers returns the hits that gain the most from the signal for definitions, given
// those of the same search without it. A name in another case gains half as much.
func definers(with, without []*winnowv1.Hit) []*winnowv1.Hit {
	if len(without) == 0 {
		return nil
	}
	type chunk struct {
		collection, document string
		start                int32
	}
	of := func(hit *winnowv1.Hit) chunk {
		return chunk{hit.GetCollection(), hit.GetDocumentId(), hit.GetPlace().GetStart()}
	}
	scores := map[chunk]float64{}
	for _, hit := range without {
		scores[of(hit)] = hit.GetScore()
	}
	gain := func(hit *winnowv1.Hit) float64 {
		score, ok := scores[of(hit)]
		if !ok {
			score = without[len(without)-1].GetScore()
		}
		return hit.GetScore() - score
	}
	most := likely
	for _, hit := range with {
		most = max(most, gain(hit))
	}
	return slices.DeleteFunc(slices.Clone(with), func(hit *winnowv1.Hit) bool { return gain(hit) < most*2/3 })
}

// qualifies reports whether a hit's path, trail or text has the name's qualifier.
func (n name) qualifies(hit *winnowv1.Hit) bool {
	words := separators.Split(hit.GetPath()+" "+strings.Join(hit.GetPlace().GetTrail(), " ")+" "+hit.GetText(), -1)
	return n.qualifier == "" || slices.Contains(words, n.qualifier)
}

// encloses reports whether a hit lies within a definition of the name.
func (n name) encloses(hit *winnowv1.Hit) bool {
	return slices.Contains(hit.GetPlace().GetTrail(), n.word)
}

// isCodeIn reports whether the name is spelled as code, or a good share of the hits call
// or select it. One alone may be prose, as in "refund(s)".
func (n name) isCodeIn(hits []*winnowv1.Hit) bool {
	code := 0
	for _, hit := range hits {
		if text := hit.GetText(); strings.Contains(n.word, "_") || strings.Contains(text, n.word+"(") || strings.Contains(text, "."+n.word) {
			code++
		}
	}
	return 3*code > len(hits)
}

// isFileIn reports whether the name ends as the hits' files do: app.py is no member py of app.
func (n name) isFileIn(hits []*winnowv1.Hit) bool {
	return n.qualifier != "" && slices.ContainsFunc(hits, func(hit *winnowv1.Hit) bool { return path.Ext(hit.GetPath()) == "."+n.word })
}

// parts returns a definition's first chunk and those that go on with it.
func (l *lookup) parts(first *winnowv1.Hit) []*winnowv1.Hit {
	parts := []*winnowv1.Hit{first}
	for last := first; ; parts = append(parts, last) {
		i := slices.IndexFunc(l.uses, func(hit *winnowv1.Hit) bool {
			return l.encloses(hit) && sameDocument(hit, last) && hit.GetPlace().GetStart() >= last.GetPlace().GetEnd() &&
				hit.GetPlace().GetFirstLine()-last.GetPlace().GetLastLine() <= maxBlankLines+1
		})
		if i < 0 {
			return parts
		}
		last = l.uses[i]
	}
}

// maxBlankLines is the most that stand between two chunks of one definition.
const maxBlankLines = 2

func sameDocument(a, b *winnowv1.Hit) bool {
	return a.GetCollection() == b.GetCollection() && a.GetDocumentId() == b.GetDocumentId()
}

package meter

import (
	"cmp"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

const (
	// million is the number of tokens that a price is for.
	million = 1e6
	// hourWrite is the price of writing to Anthropic's longer cache, in plain input tokens.
	hourWrite = 2
)

// Cost returns the price of a call in US dollars, or 0 if the model's is not known.
func Cost(m budget.Model, u upstream.Usage) float64 {
	return (float64(u.Cached)*readPrice(m) + float64(u.Input-u.Cached)*freshPrice(m, u) + float64(u.Output)*m.OutputPrice) / million
}

func readPrice(m budget.Model) float64 { return cmp.Or(m.CacheReadPrice, m.InputPrice) }

// freshPrice returns the mean price of a call's tokens that were not read from the cache.
func freshPrice(m budget.Model, u upstream.Usage) float64 {
	write := cmp.Or(m.CacheWritePrice, m.InputPrice)
	fresh := u.Input - u.Cached
	if fresh <= 0 {
		return write
	}
	plain := max(fresh-u.Written, 0) + hourWrite*u.WrittenForAnHour
	return (float64(plain)*m.InputPrice + float64(max(u.Written-u.WrittenForAnHour, 0))*write) / float64(fresh)
}

package budget

import (
	"regexp"
	"slices"
	"strings"
)

// Model says how a model counts and bills tokens.
type Model struct {
	Name string `json:"name" toml:"name"`
	// Window is the most tokens of prompt and answer together; 0 if unknown.
	Window int `json:"window" toml:"window"`
	// Reserve is the part of the window kept for the answer.
	Reserve int `json:"reserve" toml:"reserve"`
	// Encoding is "o200k_base" (the default) or "cl100k_base".
	Encoding string `json:"encoding" toml:"encoding"`
	// Margin is added to every count where Encoding only stands in for the
	// model's own tokenizer: 0.25 counts a quarter more.
	Margin float64 `json:"margin" toml:"margin"`

	// Prices are in US dollars for a million tokens; 0 if unknown.
	InputPrice      float64 `json:"input_price" toml:"input_price"`
	CacheReadPrice  float64 `json:"cache_read_price" toml:"cache_read_price"`
	CacheWritePrice float64 `json:"cache_write_price" toml:"cache_write_price"`
	OutputPrice     float64 `json:"output_price" toml:"output_price"`

	// Images is how images are billed; left empty, as gpt-4o bills them.
	Images ImageRule `json:"images" toml:"images"`
}

// Budget returns the most prompt tokens that the model takes, or 0 if its
// window is unknown.
func (m Model) Budget() int { return max(m.Window-m.Reserve, 0) }

// PromptCost returns the price in dollars of a prompt of so many tokens, of
// which cached are read from the provider's cache and the rest written to it.
func (m Model) PromptCost(tokens, cached int) float64 {
	price := func(p float64) float64 {
		if p == 0 {
			return m.InputPrice
		}
		return p
	}
	return (float64(cached)*price(m.CacheReadPrice) + float64(tokens-cached)*price(m.CacheWritePrice)) / 1e6
}

// snapshot matches what providers add to a model's name without changing how it
// counts: a date, "latest", or Bedrock's version.
var snapshot = regexp.MustCompile(`([-@](\d{4}-\d\d-\d\d|\d{8}|\d{4}|latest|v\d+(:\d+)?))$`)

// LookupModel finds a model among extra, and then in the built-in table. Case,
// a "provider/" prefix and a dated suffix are ignored unless an entry has them.
// For an unknown name it returns false, and a model that counts with a margin
// but has no window and no prices.
func LookupModel(name string, extra []Model) (Model, bool) {
	for _, spelling := range spellings(name) {
		for _, table := range [][]Model{extra, models} {
			if i := slices.IndexFunc(table, func(m Model) bool { return strings.EqualFold(m.Name, spelling) }); i >= 0 {
				return table[i], true
			}
		}
	}
	if strings.Contains(strings.ToLower(name), "claude") {
		return Model{Name: name, Encoding: o200k, Margin: newClaudeMargin, Images: newClaudeImages}, false
	}
	return Model{Name: name, Encoding: o200k, Margin: unknownMargin}, false
}

// spellings returns name, and then ever plainer forms of it.
func spellings(name string) []string {
	name = strings.ToLower(strings.TrimSpace(name))
	all := []string{name}
	name = name[strings.LastIndex(name, "/")+1:]
	if tuned, ok := strings.CutPrefix(name, "ft:"); ok {
		name, _, _ = strings.Cut(tuned, ":")
	}
	if i := strings.Index(name, "claude-"); i >= 0 {
		// Bedrock writes "us.anthropic.claude-…", and routers "claude-sonnet-4.5".
		name = strings.ReplaceAll(name[i:], ".", "-")
	}
	all = append(all, name)
	for range 2 { // a version may follow a date
		name = snapshot.ReplaceAllString(name, "")
		all = append(all, name)
	}
	return slices.Compact(all)
}

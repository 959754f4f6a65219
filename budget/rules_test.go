package budget_test

import (
	"testing"
	"time"

	"github.com/winnow/winnow/budget"
)

func TestRulesGoByNameAndVersion(t *testing.T) {
	for want, models := range map[budget.Rules][]string{
		{}:                        {"gpt-4o", "gpt-5.5", "gpt-35-turbo", "gpt-oss-120b", "claude-fable-5", "claude-opus-4-8", "kimi-k3", "qwen3-claude-5.5-distill", ""},
		{Breakpoints: true}:       {"gpt-5.6", "openai/gpt-5.6-mini", "gpt-6"},
		{BindsThinking: true}:     {"claude-opus-5-5[1m]", "anthropic/claude-sonnet-5.5", "claude-fable-5-1", "us.anthropic.claude-haiku-6-20270101-v1:0"},
		{InstructionsFirst: true}: {"claude-sonnet-4-5-20250929", "claude-sonnet-4-20250514", "claude-3-5-haiku-latest", "claude-opus-4-7"},
	} {
		for _, model := range models {
			got := budget.RulesFor(model)
			if got.MinCached < 512 || got.CacheLife < 5*time.Minute {
				t.Errorf("%q caches from %d tokens, for %v", model, got.MinCached, got.CacheLife)
			}
			if got.MinCached, got.CacheLife = 0, 0; got != want {
				t.Errorf("%q has %+v, want %+v", model, got, want)
			}
		}
	}
}

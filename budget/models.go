package budget

const (
	o200k  = "o200k_base"
	cl100k = "cl100k_base"
)

// Margins over o200k_base, for tokenizers that are not public. They are
// estimates on the high side, not bounds.
const (
	unknownMargin = 0.15
	claudeMargin  = 0.25
	// Anthropic says that its tokenizer since Opus 4.7 gives up to 1.35 times
	// the tokens of the one before, and 1.25 × 1.35 is 1.69.
	newClaudeMargin = 0.7
)

// How images are billed, where it differs from defaultImages.
var (
	miniImages      = ImageRule{Base: 2833, PerTile: 5667}
	claudeImages    = ImageRule{Patch: 28, PerPatch: 1, MaxPatches: 1600}
	newClaudeImages = ImageRule{Patch: 28, PerPatch: 1, MaxPatches: 4784}
)

// patchImages is the rule of OpenAI's small models, which differ by a factor.
func patchImages(factor float64) ImageRule {
	return ImageRule{Patch: 32, PerPatch: factor, MaxPatches: 1536}
}

// A family is what several models share. Its reserve is their longest answer,
// except where that would take half of the window.
type family struct {
	window, reserve int
	encoding        string
	margin          float64
	images          ImageRule
}

var (
	gpt35     = family{16_385, 4096, cl100k, 0, defaultImages}
	gpt4      = family{8192, 2048, cl100k, 0, defaultImages}
	gpt4Turbo = family{128_000, 4096, cl100k, 0, defaultImages}
	gpt4o     = family{128_000, 16_384, o200k, 0, defaultImages}
	gpt41     = family{1_047_576, 32_768, o200k, 0, defaultImages}
	oSeries   = family{200_000, 50_000, o200k, 0, defaultImages}
	gpt5      = family{400_000, 128_000, o200k, 0, defaultImages}
	// These can take an image at its own size; the rule is an estimate.
	gpt5Long   = family{1_050_000, 128_000, o200k, 0, ImageRule{Patch: 32, PerPatch: 1.2, MaxPatches: 10_000}}
	claude     = family{200_000, 64_000, o200k, claudeMargin, claudeImages}
	claudeLong = family{1_000_000, 128_000, o200k, claudeMargin, claudeImages}
	newClaude  = family{1_000_000, 128_000, o200k, newClaudeMargin, newClaudeImages}
	gemini     = family{1_048_576, 65_536, o200k, unknownMargin, defaultImages}
)

func (f family) seeing(images ImageRule) family {
	f.images = images
	return f
}

func (f family) model(name string, input, cacheRead, cacheWrite, output float64) Model {
	return Model{
		Name: name, Window: f.window, Reserve: f.reserve, Encoding: f.encoding, Margin: f.margin, Images: f.images,
		InputPrice: input, CacheReadPrice: cacheRead, CacheWritePrice: cacheWrite, OutputPrice: output,
	}
}

// models has the providers' list prices at the lowest tier of length, as of
// December 2026.
var models = []Model{
	gpt35.model("gpt-3.5-turbo", 0.5, 0.5, 0.5, 1.5),
	gpt4.model("gpt-4", 30, 30, 30, 60),
	gpt4Turbo.model("gpt-4-turbo", 10, 10, 10, 30),
	gpt4o.model("gpt-4o", 2.5, 1.25, 2.5, 10),
	gpt4o.seeing(miniImages).model("gpt-4o-mini", 0.15, 0.075, 0.15, 0.6),
	gpt41.model("gpt-4.1", 2, 0.5, 2, 8),
	gpt41.seeing(patchImages(1.62)).model("gpt-4.1-mini", 0.4, 0.1, 0.4, 1.6),
	gpt41.seeing(patchImages(2.46)).model("gpt-4.1-nano", 0.1, 0.025, 0.1, 0.4),
	oSeries.model("o1", 15, 7.5, 15, 60),
	oSeries.model("o3", 2, 0.5, 2, 8),
	oSeries.model("o3-mini", 1.1, 0.55, 1.1, 4.4),
	oSeries.seeing(patchImages(1.72)).model("o4-mini", 1.1, 0.275, 1.1, 4.4),
	gpt5.model("gpt-5", 1.25, 0.125, 1.25, 10),
	gpt5.seeing(patchImages(1.62)).model("gpt-5-mini", 0.25, 0.025, 0.25, 2),
	gpt5.seeing(patchImages(2.46)).model("gpt-5-nano", 0.05, 0.005, 0.05, 0.4),
	gpt5.model("gpt-5.1", 1.25, 0.125, 1.25, 10),
	gpt5.seeing(gpt5Long.images).model("gpt-5.2", 1.75, 0.175, 1.75, 14),
	gpt5Long.model("gpt-5.4", 2.5, 0.25, 2.5, 15),
	gpt5.seeing(gpt5Long.images).model("gpt-5.4-mini", 0.75, 0.075, 0.75, 4.5),
	gpt5.seeing(gpt5Long.images).model("gpt-5.4-nano", 0.2, 0.02, 0.2, 1.25),
	gpt5Long.model("gpt-5.5", 5, 0.5, 5, 30),
	gpt5Long.model("gpt-5.6", 5, 0.5, 6.25, 30),
	gpt5Long.model("gpt-5.6-sol", 5, 0.5, 6.25, 30),
	gpt5Long.model("gpt-5.6-terra", 2, 0.2, 2.5, 12),
	gpt5Long.model("gpt-5.6-luna", 0.2, 0.02, 0.25, 1.2),

	claude.model("claude-haiku-4-5", 1, 0.1, 1.25, 5),
	claude.model("claude-sonnet-4", 3, 0.3, 3.75, 15),
	claude.model("claude-sonnet-4-5", 3, 0.3, 3.75, 15),
	claude.model("claude-opus-4-1", 15, 1.5, 18.75, 75),
	claude.model("claude-opus-4-5", 5, 0.5, 6.25, 25),
	claudeLong.model("claude-sonnet-4-6", 3, 0.3, 3.75, 15),
	claudeLong.model("claude-opus-4-6", 5, 0.5, 6.25, 25),
	newClaude.model("claude-opus-4-7", 5, 0.5, 6.25, 25),
	newClaude.model("claude-opus-4-8", 5, 0.5, 6.25, 25),
	newClaude.model("claude-haiku-5-5", 0.1, 0.01, 0.125, 0.5),
	newClaude.model("claude-sonnet-5", 2, 0.2, 2.5, 10),
	newClaude.model("claude-sonnet-5-5", 2, 0.1, 2.5, 10),
	newClaude.model("claude-opus-5", 5, 0.5, 6.25, 25),
	newClaude.model("claude-opus-5-5", 4, 0.2, 5, 20),
	newClaude.model("claude-fable-5", 10, 1, 12.5, 50),
	newClaude.model("claude-fable-5-1", 10, 0.25, 12.5, 50),

	gemini.model("gemini-2.5-flash", 0.3, 0.03, 0.3, 2.5),
	gemini.model("gemini-2.5-pro", 1.25, 0.125, 1.25, 10),
	gemini.model("gemini-3.5-flash", 1.5, 0.15, 1.5, 9),
}

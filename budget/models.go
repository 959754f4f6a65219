package budget

const (
	o200k  = "o200k_base"
	cl100k = "cl100k_base"
)

const (
	unknownMargin   = 0.15
	claudeMargin    = 0.25
	newClaudeMargin = 0.65
)

var newClaudeImages = ImageRule{Patch: 28, PerPatch: 1, MaxPatches: 4784}

var models = []Model{
	{Name: "gpt-4o", Window: 128_000, Reserve: 16_384, Encoding: o200k},
	{Name: "gpt-4o-mini", Window: 128_000, Reserve: 16_384, Encoding: o200k},
	{Name: "gpt-4", Window: 8192, Reserve: 1024, Encoding: cl100k},
	{Name: "gpt-3.5-turbo", Window: 16_385, Reserve: 4096, Encoding: cl100k},
}

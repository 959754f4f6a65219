package ingest_test

import (
	"slices"
	"strings"
	"testing"
)

// In each sample, BODY is a function's long body, and lead is the comment and
// decorators above that function, with its first line.
var codeSamples = []struct {
	names, before, lead, statement, after string
	trail, defines                        string
}{
	{
		names:     "a.go A.GO",
		before:    "package p\n\nvar _ = 1\n\nconst (\n\tA = 1\n\tB = 2\n)\n\ntype Cart[T any] struct{}\n\n",
		lead:      "// Total adds up.\n// It is slow.\nfunc (c *Cart[T]) Total() {\n",
		statement: "\tvar sum = add(sum, 1)\n",
		after:     "}\n\nfunc last() {}\n",
		trail:     "Cart Total", defines: "A B Cart Total last",
	},
	{
		names:     "a.py",
		before:    "LIMIT = 3\n\nclass Cart:\n    def first(self, one, two, three):\n        return [one, two, three, one, two, three]\n\n",
		lead:      "    # Adds up.\n    @cached\n    async def total(self):\n",
		statement: "        sum = add(sum, 1)\n",
		after:     "\ndef last(): pass\n",
		trail:     "Cart total", defines: "LIMIT Cart first total last",
	},
	{
		names:     "a.js a.mjs a.jsx",
		before:    "const fs = require('fs')\napp.use = function () {}\nclass Cart { add() {} }\n\n",
		lead:      "/**\n * Adds up.\n */\nexport const total = async () => {\n",
		statement: "  var sum = add(sum, 1);\n",
		after:     "}\n\nfunction* last() {}\n",
		trail:     "total", defines: "use Cart add total last",
	},
	{
		names:     "a.ts a.tsx",
		before:    "interface Item { n: number }\ntype Id = string\nexport class Cart {\n  first = (a: Id, b: Id) => [a, b, a, b]\n\n",
		lead:      "  /** Adds up. */\n  @memo()\n  total(): void {\n",
		statement: "    var sum = add(sum, 1);\n",
		after:     "  }\n}\n\nenum Last { A }\n",
		trail:     "Cart total", defines: "Item Id Cart first total Last",
	},
	{
		names:     "a.rs",
		before:    "mod other;\nstruct Cart<T>(T);\nimpl<T> Sum for Cart<T> {\n    fn first(a: u8, b: u8) -> [u8; 4] { [a, b, a, b] }\n\n",
		lead:      "    /// Adds up.\n    /// It is slow.\n    #[inline]\n    fn total(&self) {\n",
		statement: "        let sum = add(sum, 1);\n",
		after:     "    }\n}\n\nmacro_rules! last { () => {} }\n",
		trail:     "Cart total", defines: "Cart first total last",
	},
	{
		names:     "A.java",
		before:    "class Cart {\n  private int n;\n  int first(int a, int b) { return a + b + a + b + a + b; }\n\n",
		lead:      "  /** Adds up. */\n  @Override\n  void total() {\n",
		statement: "    sum = add(sum, 1);\n",
		after:     "  }\n}\n\nrecord Last(int n) {}\n",
		trail:     "Cart total", defines: "Cart first total Last",
	},
	{
		names:     "a.c a.h",
		before:    "#define LIMIT 3\ntypedef struct cart { int n; } cart_t;\nint declared(struct other *o);\n\n",
		lead:      "/* Adds up. */\nstatic char *\ntotal(void)\n{\n",
		statement: "  sum = add(sum, 1);\n",
		after:     "}\n\nenum last { A };\n",
		trail:     "total", defines: "LIMIT cart cart_t total last",
	},
	{
		names:     "a.cpp a.hpp",
		before:    "namespace shop {\ntemplate <class T> class Cart { ~Cart() {} bool operator==(int) { return true; } };\n\n",
		lead:      "// Adds up.\ntemplate <class T>\nT& Cart<T>::total() {\n",
		statement: "  sum = add(sum, 1);\n",
		after:     "}\n\nusing Last = int;\n}\n",
		trail:     "shop Cart total", defines: "Cart ~Cart operator== total Last",
	},
}

func TestCodeIsCutAtDefinitions(t *testing.T) {
	for _, s := range codeSamples {
		for name := range strings.FieldsSeq(s.names) {
			texts, chunks := split(name, s.before+s.lead+strings.Repeat(s.statement, 30)+s.after, 60)
			var defines []string
			for _, c := range chunks {
				defines = append(defines, c.Defines...)
			}
			if got := strings.Join(defines, " "); got != s.defines {
				t.Errorf("%s defines %q, want %q", name, got, s.defines)
			}
			i := slices.IndexFunc(texts, func(text string) bool { return strings.HasPrefix(text, s.lead) })
			if i < 0 {
				t.Errorf("%s: no chunk starts with %q: %q", name, s.lead, texts)
				continue
			}
			if !strings.HasPrefix(texts[i+1], s.statement) {
				t.Errorf("%s: the body goes on with %q, want an indented statement", name, texts[i+1])
			}
			for _, c := range chunks[i : i+2] {
				if got := strings.Join(c.Trail, " "); got != s.trail {
					t.Errorf("%s: line %d has the trail %q, want %q", name, c.FirstLine, got, s.trail)
				}
			}
		}
	}
}

func TestSmallDefinitionsShareAChunkAndStayWhole(t *testing.T) {
	const def = "// F is small.\nfunc F() {\n\ta()\n\n\tb()\n}\n\n"
	texts, _ := split("a.go", strings.Repeat(def, 30), 60)
	for _, text := range texts {
		if n := strings.Count(text, "func"); n < 2 || n > 6 || text+"\n\n" != strings.Repeat(def, n) {
			t.Errorf("got %q, want a few whole functions", text)
		}
	}
}

func TestDefinitionsSurviveASyntaxError(t *testing.T) {
	_, chunks := split("a.py", "def before():\n    pass\n\nx = = ) 1\n\ndef after():\n    pass\n", 0)
	if got := chunks[0].Defines; !slices.Contains(got, "before") || !slices.Contains(got, "after") {
		t.Errorf("defines %q, want before and after", got)
	}
}

package budget

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

var awkward = []string{
	"a", "A", "ab", "The", "'s", "1", " ", "  ", "\t", "\n", "\r\n", "\n/", "/", "=", "-", ".", "é", "\u0301", "\u00a0",
	"中", "ก", "😀", "\xff", "\x00", "<|endoftext|>",
}

// scramble returns n awkward pieces, each repeated up to longest times.
func scramble(rng *rand.Rand, n, longest int) string {
	var b strings.Builder
	for range n {
		b.WriteString(strings.Repeat(awkward[rng.IntN(len(awkward))], 1+rng.IntN(longest)))
	}
	return b.String()
}

func TestCountsAreTiktokens(t *testing.T) {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	pieces := slices.Concat(awkward, strings.Fields("'S 'T 're 'VE 'm 'lL 'd ' 'l 'ſ 'İ ǅ ʰ ª ² Ⅷ ٣ Ж ж 한 ि ⃝ HTTPServer internationalization _ $ \u200b \ufeff"),
		[]string{"\r", "\v", "\f", "\x1c", "\u0085", "\u2028", "\u3000"})
	rng := rand.New(rand.NewPCG(9, 10))
	for name, e := range encodings {
		library, err := tiktoken.GetEncoding(name)
		if err != nil {
			t.Fatal(err)
		}
		for range 30_000 {
			text := ""
			for range 1 + rng.IntN(10) {
				if text += pieces[rng.IntN(len(pieces))]; rng.IntN(10) == 0 {
					text += string(rng.Int32N(0x20000))
				}
			}
			if got, want := e.encode(text), len(library.EncodeOrdinary(text)); got != want {
				t.Fatalf("%s: got %d, want %d for %+q", name, got, want, text)
			}
		}
	}
}

func TestAContractionFoldsItsCase(t *testing.T) {
	if got := encodings[o200k].encode("_'K I'ſ"); got != 4 { // as tiktoken 0.14 counts it, and its port to Go does not
		t.Errorf("got %d tokens", got)
	}
}

func TestCuttingAtLinesChangesNoCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name, e := range encodings {
		for range 40 {
			text := scramble(rng, 2000, 2)
			if got, want := e.count(text), e.encode(text); got != want {
				t.Fatalf("%s: got %d, want %d for %q", name, got, want, text)
			}
		}
	}
}

func TestLongRunsAreNotUndercounted(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for name, e := range encodings {
		for range 100 {
			text := scramble(rng, 3, 2) + strings.Repeat(scramble(rng, 1+rng.IntN(2), 1), 100+rng.IntN(600)) + scramble(rng, 3, 2)
			if got, want := e.count(text), e.encode(text); got < want || got > want+want/10+len(text)/100 {
				t.Fatalf("%s: got %d, want %d or a little more for %q", name, got, want, text)
			}
		}
	}
}

// The cost of encoding is quadratic in a run's length, so bounding what reaches
// the tokenizer bounds the time.
func TestLongRunsReachTheTokenizerInPieces(t *testing.T) {
	for _, unit := range []string{"a", "A", "ab", " ", " \n", "\n/", "=", "中", "\u0301", "a\u0301", "=\u0301", "😀", "\xff"} {
		for segment := range segments(strings.Repeat(unit, 20_000)) {
			if len(segment) > 2*segmentSize {
				t.Fatalf("%q: a piece of %d bytes", unit, len(segment))
			}
		}
	}
}

func TestSpecialTokensAreOrdinaryText(t *testing.T) {
	if got := counterFor(t, "gpt-4o").Text("<|endoftext|>"); got != 7 {
		t.Errorf("got %d tokens, want 7", got)
	}
}

func BenchmarkMegabyteRun(b *testing.B) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, alphabet := range []string{"a", " ", "1", "acgt", "=-+*", " \t"} {
		b.Run(alphabet, func(b *testing.B) {
			e, text := encodings[o200k], make([]byte, 1<<20)
			for b.Loop() {
				for i := range text {
					text[i] = alphabet[rng.IntN(len(alphabet))]
				}
				e.counts.Purge()
				e.count(string(text))
			}
		})
	}
}

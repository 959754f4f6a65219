package memory

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSentencesOf(t *testing.T) {
	for text, want := range map[string]string{
		"I met my new dentist, Dr. Weber, on Friday. She was very thorough indeed.":        "I met my new dentist, Dr. Weber, on Friday.|She was very thorough indeed.",
		"I have just got myself a puppy. It's Otto.":                                       "I have just got myself a puppy. It's Otto.",
		"私は東京に住んでいます。猫を二匹飼っています。":                                                          "私は東京に住んでいます。|猫を二匹飼っています。",
		"We use pnpm here.\n```\nI am a fenced line\n```\nx = load(1)\n> I was quoted\nok": "We use pnpm here.",
		"<notice kind=\"a\">\nI was added by a program.\n</notice>\nI am a nurse.":         "I am a nurse.",
		"About me:\n- I'm vegan\n\n2. I have a nut allergy":                                "About me:|- I'm vegan|2. I have a nut allergy",
		"Tidy this mail from Dave:\n\nI have moved to Berlin.":                             "Tidy this mail from Dave:",
		`He wrote "I have a new flat now. I drive a BMW these days. I am well."`:           "",
		"dairy = instant migraine for me so no cheese":                                     "dairy = instant migraine for me so no cheese",
		"I have run this shop for years. Any tips?":                                        "I have run this shop for years.|Any tips?",
	} {
		if got := strings.Join(sentencesOf(text), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	long := sentencesOf("I open with this sentence here. " + strings.Repeat("This was pasted from somewhere. ", 99) + "I close with this sentence here.")
	if len(long) != maxSentences || !strings.Contains(long[0], "open") || !strings.Contains(long[len(long)-1], "close") {
		t.Errorf("of a long turn: %q", long)
	}
}

// The classes differ far less than all of them do from zero, as with some real models.
func TestAClassifierLearnsClassesInANarrowCone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "b", "c"}
	sample := func(class int) []float32 {
		v := make([]float32, 30)
		for i := range v {
			v[i] = 5 + float32(0.1*rng.NormFloat64())
		}
		v[class]++
		return normalize(v)
	}
	var vectors [][]float32
	var classes []string
	for i := range 60 {
		vectors, classes = append(vectors, sample(i/20)), append(classes, names[i/20])
	}
	c := fit(vectors, classes, 1)
	for i := range 30 {
		scores := c.scores(sample(i % 3))
		if sum := c.sum(scores, names...); slices.Index(scores, slices.Max(scores)) != i%3 || sum < 0.99 || sum > 1.01 {
			t.Errorf("a sample of class %d scores %v", i%3, scores)
		}
	}
}

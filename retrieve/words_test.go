package retrieve

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLookalikesStayApart(t *testing.T) {
	for _, group := range [][]string{
		{"1.2.3", "3.2.1", "2.1.3", "1.3.2", "1.2.4", "1.23"},
		{"v2.10.1", "v2.1.10", "v10.2.1"},
		{"go1.21.2", "go1.2.21"},
		{"10.0.1.2", "10.0.2.1", "10.1.0.2"},
		{"2024-03-04", "2024-04-03"},
		{"03/04/2024", "04/03/2024"},
		{"5.6.2023", "6.5.2023"},
		{"10:30", "30:10"},
		{"§ 4.2", "§ 2.4"},
		{"C", "C++", "C#", "F#", "F"},
		{"B", "B+", "B-"},
		{"net", ".NET"},
		{"env", ".env"},
		{"Notepad", "Notepad++"},
		{"CD4", "CD4+", "CD4-"},
		{"AB", "AB+", "AB-"},
	} {
		for _, name := range group {
			// The right text is the last, so that it does not win a tie.
			var texts []string
			for _, other := range group {
				if other != name {
					texts = append(texts, "Notes on "+other+".")
				}
			}
			want := "Notes on " + name + "."
			if got := ranked(t, name, append(texts, want)...); len(got) == 0 || got[0] != want {
				t.Errorf("%q finds %q", name, got)
			}
		}
	}
	for query, text := range map[string]string{"1.2.3": "3.2.1", "C": "C++ and C#", "C++": "C or C#"} {
		if got := ranked(t, query, text); got != nil {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestAVersionComesBeforeEveryOtherOrderOfItsNumbers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		numbers := rng.Perm(30)[:2+rng.IntN(3)]
		prefix := []string{"", "v", "go"}[rng.IntN(3)]
		var version string
		var texts []string
		for range 6 {
			rng.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
			version = prefix + strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ".")
			texts = append(texts, "Release "+version+" fixed a leak.")
		}
		if got := ranked(t, "what did "+version+" fix", texts...); got[0] != texts[len(texts)-1] {
			t.Errorf("%s finds %q", version, got)
		}
	}
}

func TestArabicHasTheSameTermsWithAnyVowelMarks(t *testing.T) {
	const plain = "ذهب المعلم احمد الى المدرسة في الصباح"
	marks := []rune("\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0670\u0640")
	want, _ := Item{Text: plain}.Terms()
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var marked []rune
		for _, r := range plain {
			if r == 'ا' {
				r = []rune("اأإآٱ")[rng.IntN(5)]
			}
			marked = append(marked, r)
			for r != ' ' && rng.IntN(2) == 0 {
				marked = append(marked, marks[rng.IntN(len(marks))])
			}
		}
		text := string(marked)
		if got, _ := (Item{Text: text}).Terms(); !maps.Equal(got, want) || !slices.Equal(ContentTerms(text), ContentTerms(plain)) {
			t.Errorf("%q has the terms %v and looks for %q, want %v", text, got, ContentTerms(text), want)
		}
	}
}

func TestPartsAndOtherSpellingsAreFound(t *testing.T) {
	for text, queries := range map[string][]string{
		"v1.2.3":                 {"1.2.3", "V1.2.3", "1.2"},
		"Fixed in 1.2.3.":        {"v1.2.3"},
		"python3.11-slim":        {"python 3.11", "python 3", "slim"},
		"10.0.0.1:8080":          {"10.0.0.1", "8080"},
		"1.2.0-1.4.2":            {"1.2.0", "1.4.2"},
		"2024-03-15T10:30:00Z":   {"2024-03-15", "2024-03", "2024", "10:30"},
		"15.03.2024":             {"2024"},
		"x86-64":                 {"x86"},
		"C/C++17, (C#)":          {"c", "c++", "c#"},
		"用C++写":                  {"C++"},
		"retries++; a+b; Ctrl+K": {"retries", "b", "ctrl k"},
		"page#top, plan B-team":  {"page", "top", "B"},
		"ASP.NET\n  .then(go)":   {"net", "then"},
		"edit `.gitignore`":      {"gitignore", ".gitignore"},
		"كَتَبَ الطَّالِبُ":      {"كتب", "الطالب", "طالب"},
		"جميل":                   {"جمـــيل", "جَمِيل"},
		"إسلام آمن أمير":         {"اسلام", "امن", "امير"},
		"مستشفى مدرسة":           {"مستشفي", "مدرسه"},
		"٢٠٢٤":                   {"2024"},
		"שָׁלוֹם עולם":           {"שלום", "עוֹלָם"},
	} {
		counts, _ := Item{Text: text}.Terms()
		for _, query := range queries {
			terms := termsOf(query, func(string) bool { return true })
			if len(terms) == 0 || slices.ContainsFunc(terms, func(term string) bool { return counts[term] == 0 }) {
				t.Errorf("%q looks for %q, but %q has %v", query, terms, text, counts)
			}
		}
	}
}

package retrieve

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// ranked returns the texts that a query finds by keyword, best first.
func ranked(t *testing.T, query string, texts ...string) []string {
	t.Helper()
	var index memoryIndex
	for i, text := range texts {
		index.add(int64(i+1), text)
	}
	var found []string
	for _, hit := range index.search(t, Query{Text: query, Mode: KeywordOnly}).Hits {
		found = append(found, texts[hit.ID-1])
	}
	return found
}

func TestInflectionsMeetInAMixedCollection(t *testing.T) {
	cases := []struct{ query, text string }{
		{"invoice", "The invoices are in the drawer."},
		{"Häusern", "Das Haus ist nicht mehr zu sehen."},
		{"Rechnung", "Wir haben die Rechnungen schon bezahlt."},
		{"Preis", "Wie hoch sind die Preise?"},
		{"Information", "Hier sind die Informationen, die du willst."},
		{"cheval", "Les chevaux sont dans le pré."},
		{"cancelar", "El pedido fue cancelado por la tienda."},
		{"pagar", "Você não tem pagado as contas."},
		{"biglietto", "Questi sono i biglietti che ho comprato."},
		{"fiets", "Ik heb de fietsen niet gezien."},
		{"bilar", "Jag har inte sett bilen och han vill ha den."},
		{"hestene", "Hvad er det for en hest, og hvor er den?"},
		{"båten", "Hva skal jeg gjøre med båtene?"},
		{"talossa", "Tämä talo on vanha, mutta se ei ole kylmä."},
		{"házban", "Ez egy nagyon szép ház, és nem drága."},
		{"orașului", "Acest oraș este foarte vechi."},
		{"kitaplar", "Bu kitap benim için çok önemli."},
		{"красный", "Она купила красную машину."},
		{"مكتبة", "ذهبت إلى المكتبة"},
		{"புத்தகம்", "புத்தகங்கள்"},
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	for _, c := range cases {
		if got := ranked(t, c.query, texts...); !slices.Equal(got, []string{c.text}) {
			t.Errorf("%q finds %q", c.query, got)
		}
	}
}

func TestAWordScoresAlikeInEveryLanguage(t *testing.T) {
	var index memoryIndex
	index.add(1, "the servers are not here")
	index.add(2, "die Server sind nicht hier")
	index.add(3, "red server blue green black")
	index.add(4, "wir sind nicht mehr hier")
	for _, query := range []string{"server", "where is the server", "où est le server", "warum ist ein Server"} {
		hits := index.search(t, Query{Text: query, Mode: KeywordOnly}).Hits
		if len(hits) != 3 {
			t.Fatalf("%q finds %+v", query, hits)
		}
		for _, hit := range hits {
			if want := idf(3, 4); math.Abs(hit.Keyword-want) > 1e-9 {
				t.Errorf("%q scores item %d at %v, want %v", query, hit.ID, hit.Keyword, want)
			}
		}
	}
}

func TestOtherLanguagesRulesLeaveEnglishAlone(t *testing.T) {
	if got := ranked(t, "listen", "This is the list.", "Das ist die Liste."); !slices.Equal(got, []string{"Das ist die Liste."}) {
		t.Errorf("got %q", got)
	}
}

func TestFunctionWordsAreThoseOfTheQuerysLanguage(t *testing.T) {
	for query, content := range map[string]string{
		"Wie kann ich die Rechnung drucken?":    "Rechnung drucken",
		"Wer hat das Zelt, und wo war es?":      "Zelt",
		"Où est le pain de son père ?":          "pain père",
		"Quel est le but du jeu ?":              "but jeu",
		"¿Cuáles son los precios?":              "precios",
		"Как мне сменить пароль?":               "сменить пароль",
		"كيف يمكنني تغيير اللغة":                "تغيير اللغة",
		"Why did his son die in the war?":       "son die war",
		"old man war hat":                       "old man war hat",
		"pour over car comment":                 "pour over car comment",
		"os io var min bin dir":                 "os io var min bin dir",
		"Los Angeles de novo et al":             "Los Angeles de novo et al",
		"What is the MIT licence, and the WHO?": "MIT licence WHO",
	} {
		if got, want := ContentTerms(query), termsOf(content, func(string) bool { return true }); !slices.Equal(got, want) {
			t.Errorf("%q has the terms %q, want %q", query, got, want)
		}
	}
}

func TestStopWordsOutOfContext(t *testing.T) {
	for want, words := range map[bool]string{true: "the How nicht für pourquoi почему", false: "die war hat son pain fur os IT"} {
		for word := range strings.FieldsSeq(words) {
			if isStopWord(word) != want {
				t.Errorf("isStopWord(%q) is %v", word, !want)
			}
		}
	}
}

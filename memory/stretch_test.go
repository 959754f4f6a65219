package memory_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

func (p person) career() (acme string) {
	p.t.Helper()
	p.remember("Acme", "job", 2018)
	p.remember("Acme", "job", 2019)
	p.remember("Globex", "job", 2020)
	return p.remember("Acme", "job", 2023)
}

func TestForgettingAStretchLeavesThePresentFact(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	acme := p.career()
	receipt := p.receipt("Acme")
	for _, gone := range []int{1, 0} { // a retry takes nothing more
		p.same(p.do("forget", fields{"ids": []string{acme + "@" + newYear(2018)}}).Get("facts").Int(), int64(gone))
		p.same(p.history(), "Globex 2020-2023 | Acme 2023-")
	}
	p.same(p.recall("Acme", "id"), acme)
	p.refused("receipts/get", fields{"id": receipt}, http.StatusNotFound, "no receipt")
	p.refused("forget", fields{"ids": []string{acme + "@2018"}}, http.StatusBadRequest, "ids[0]")
	p.same(p.as("bob").do("forget", fields{"ids": []string{acme + "@" + newYear(2023)}}).Get("facts").Int(), int64(0))

	p.same(p.do("forget", fields{"ids": []string{acme + "@" + newYear(2023)}}).Get("restored.#.text").Raw, `["Globex"]`)
	p.same(p.onDisk("acme", "Acme", "Globex"), "Globex")
}

func TestForgettingByIDSaysThatEveryStretchWent(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.has(p.do("forget", fields{"ids": []string{p.career()}}).Get("notes").Raw, "held more than once")
	p.same(p.history(), "Globex 2020-")
}

func TestAForgottenStretchIsAsThoughNeverStated(t *testing.T) {
	t.Parallel()
	root := newPerson(t)
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p, twin := root.as(fmt.Sprint("p", seed)), root.as(fmt.Sprint("twin", seed))
		texts := make([]string, 7)
		for _, year := range rng.Perm(len(texts)) {
			texts[year] = string(rune('A' + rng.IntN(3)))
			p.remember(texts[year], "k", 2000+year)
		}
		var ids []string
		gone := map[string]bool{}
		for _, f := range p.do("facts/list", fields{"history": true}).Get("facts").Array() {
			if len(ids) == 0 || rng.IntN(3) == 0 {
				ids, gone[f.Get("time").Str] = append(ids, f.Get("id").Str+"@"+f.Get("time").Str), true
			}
		}
		p.do("forget", fields{"ids": ids})
		began := 0
		for year, text := range texts {
			if text != texts[began] {
				began = year
			}
			if !gone[newYear(2000+began)] {
				twin.remember(text, "k", 2000+year)
			}
		}
		p.same(p.history(), twin.history())
	}
}

func TestACorrectionTakesThePlaceOfAFact(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	acme := p.career()
	p.do("facts/correct", fields{"id": acme + "@" + newYear(2018), "text": "Initech"})
	p.same(p.history(), "Initech 2018-2020 | Globex 2020-2023 | Acme 2023-")

	pet := p.do("remember", fields{"text": "keeps a quokka", "pinned": true, "metadata": fields{"topic": "pets"}, "expires": newYear(2999)}).Get("id").Str
	p.refused("facts/correct", fields{"id": pet, "text": " "}, http.StatusBadRequest, "text")
	p.refused("facts/correct", fields{"id": pet, "text": strings.Repeat("long ", 1000)}, http.StatusBadRequest, "pinned")
	p.as("bob").refused("facts/correct", fields{"id": pet, "text": "x"}, http.StatusNotFound, "no fact")
	p.same(p.facts(nil), "Acme | keeps a quokka")

	pet = p.do("facts/correct", fields{"id": pet, "text": "keeps a wombat"}).Get("id").Str
	fact := p.do("facts/correct", fields{"id": pet, "text": "Keeps a wombat."}).Get("facts.0")
	p.same(fact.Get("[text,pinned,metadata.topic,expires,source]").Raw, `["Keeps a wombat.",true,"pets","2999-01-01T00:00:00Z","corrected"]`)
	p.same(p.recall("wombat", "id"), fact.Get("id").Str)
	p.same(p.onDisk("quokka", "wombat"), "wombat")
}

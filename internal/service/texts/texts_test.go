package texts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAPatchMakesItsBody(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var source, body strings.Builder
		for i := range rng.IntN(40) {
			line := strings.Repeat(fmt.Sprint(rng.IntN(1000), "é\x00"), rng.IntN(20))
			fmt.Fprint(&source, i, line)
			if rng.IntN(5) > 0 {
				fmt.Fprint(&body, i+2, line)
			}
		}
		cut := rng.IntN(source.Len() + 1)
		parts := []*Text{{Body: source.String()[:cut]}, {Body: source.String()[cut:]}}
		patch := Patch(body.String(), parts...)
		if got, err := Apply(patch, parts...); err != nil || got != body.String() || body.Len() > 1000 && len(patch) > body.Len()/2 {
			t.Fatalf("a patch of %d bytes gives %q (%v), want %q", len(patch), got, err, &body)
		}
		patch[rng.IntN(len(patch))] = byte(rng.Uint32())
		_, _ = Apply(patch, parts...) // damage may give an error or other text, but no panic
	}
}

func TestListsShareWhatTheyHaveInCommon(t *testing.T) {
	var entries []Entry
	var notes []string
	var all []*Text
	for i := range 5000 {
		notes, all = append(notes, fmt.Sprint("note ", i%7)), append(all, New(Message, fmt.Sprint(i)))
		entries = append(entries, Entry{notes[i], all[i : i+1]})
	}
	known := map[string]bool{}
	var added func(*Text) int
	added = func(t *Text) (n int) {
		if known[t.Digest()] {
			return 0
		}
		known[t.Digest()] = true
		for _, part := range t.Parts {
			n += added(part)
		}
		return n + 1
	}
	for from := 0; from < 100; from += 2 {
		list := NewList(entries[from : from+4000])
		if gotNotes, got := list.Entries(); !slices.Equal(gotNotes, notes[from:from+4000]) || !slices.Equal(got, all[from:from+4000]) {
			t.Fatalf("the list from %d has other entries", from)
		}
		if n := added(list); from > 0 && n > 20 {
			t.Errorf("moving on by two entries made %d new texts", n)
		}
	}
	if notes, texts := NewList(nil).Entries(); len(notes)+len(texts) > 0 {
		t.Error("an empty list has entries")
	}
}

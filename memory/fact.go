package memory

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// The limits of one owner's facts.
const (
	// MaxFacts is far above the few thousand that years of conversation give. Sentences
	// that [Memory.Notice] keeps do not count, since they are bounded by the turns.
	MaxFacts = 50_000
	// MaxPinnedBytes keeps the profile, which no prompt may leave out, near 1,000 tokens.
	MaxPinnedBytes = 4096

	maxFactBytes = 8192
	maxNameRunes = 256
)

// Fact is something known about a user, and one occasion on which it was stated.
// The store holds every such statement, so that the history that they make does
// not depend on the order in which they came.
type Fact struct {
	ID   int64
	Text string
	// Key says what it is about. Of the facts with one key, one holds at a time.
	Key    string
	Pinned bool
	// Expires, unless zero, is when it is deleted.
	Expires time.Time
	// Metadata is a JSON object of the caller's, or empty.
	Metadata string
	// Salience is 0 but for a sentence that [Memory.Notice] kept. There it says, up to 1,
	// how likely that is to matter whatever is asked.
	Salience float64
	// Item is the id under which it is searched, if the store says.
	Item int64

	// Time is when it became true, and Learned when that was stored.
	Time, Learned time.Time
	Source        string
	// Turn, unless 0, is what it was drawn from, and Quote the words that say it.
	Turn     int64
	Session  string
	Position int
	Quote    string
	// Withdrawn marks a statement that [Memory.RestoreFact] has set aside.
	Withdrawn bool

	// In a history, Until is when the fact SupersededBy takes over, if one does.
	Until        time.Time
	SupersededBy int64
}

// Subject is equal for keys that differ only in case and spacing.
func (f Fact) Subject() string { return strings.Join(strings.Fields(foldCase(f.Key)), " ") }

// Gist is equal for texts that differ only in case, spacing, and the punctuation
// around words. It goes no further, since "is allergic" and "is not allergic" are
// close by any measure of similarity.
func (f Fact) Gist() string {
	var words []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(foldCase(f.Text), "’", "'")) {
		bare := strings.TrimLeft(strings.TrimRight(word, `.,;:!"”。`), `"“`)
		words = append(words, cmp.Or(bare, word))
	}
	return strings.Join(words, " ")
}

func foldCase(text string) string { return norm.NFC.String(cases.Fold().String(text)) }

// isValidAt reports whether an interval of a history covers a time.
func (f Fact) isValidAt(at time.Time) bool {
	return !f.Withdrawn && !f.Time.After(at) && (f.SupersededBy == 0 || f.Until.After(at))
}

func (f Fact) check() error {
	switch {
	case strings.TrimSpace(f.Text) == "":
		return errorf(ErrInvalid, "text: there is nothing to remember")
	case len(f.Text) > maxFactBytes || len(f.Quote) > maxFactBytes:
		return errorf(ErrInvalid, "text: it has %d bytes, and a fact may have %d: store a longer text as a turn or a document",
			max(len(f.Text), len(f.Quote)), maxFactBytes)
	case len(f.Metadata) > maxFactBytes:
		return errorf(ErrInvalid, "metadata: it has %d bytes, and the limit is %d", len(f.Metadata), maxFactBytes)
	case f.Metadata != "" && (f.Metadata[0] != '{' || !json.Valid([]byte(f.Metadata))):
		return errorf(ErrInvalid, "metadata: it must be a JSON object")
	case f.Salience < 0 || f.Salience > 1:
		return errorf(ErrInvalid, "salience: it must be from 0 to 1")
	}
	return cmp.Or(checkName("key", f.Key), checkName("source", f.Source), checkTime("time", f.Time), checkTime("expires", f.Expires))
}

func checkName(field, name string) error {
	if n := utf8.RuneCountInString(name); n > maxNameRunes {
		return errorf(ErrInvalid, "%s: it has %d characters, and the limit is %d", field, n, maxNameRunes)
	}
	return nil
}

func checkTime(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return errorf(ErrInvalid, "%s: the year must be from 1 to 9999", field)
	}
	return nil
}

// A timeline is the statements that can supersede each other: those with one key,
// or those of one fact that has none.
type timeline struct {
	keyless int64
	subject string
}

// timelines groups statements, and puts each group in order of time. Of two at one
// time, the one learned later is taken for a correction.
func timelines(statements []Fact) [][]Fact {
	var groups [][]Fact
	at := map[timeline]int{}
	subjects := map[string]string{}
	for _, f := range statements {
		t := timeline{keyless: f.ID}
		if f.Key != "" {
			if _, ok := subjects[f.Key]; !ok {
				subjects[f.Key] = f.Subject()
			}
			t = timeline{subject: subjects[f.Key]}
		}
		if _, ok := at[t]; !ok {
			at[t] = len(groups)
			groups = append(groups, nil)
		}
		groups[at[t]] = append(groups[at[t]], f)
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b Fact) int {
			return cmp.Or(a.Time.Compare(b.Time), a.Learned.Compare(b.Learned), cmp.Compare(a.ID, b.ID))
		})
	}
	slices.SortFunc(groups, func(a, b []Fact) int {
		s := subjects[a[0].Key]
		t := subjects[b[0].Key]
		switch {
		case s == "" && t == "":
			return cmp.Or(a[0].Time.Compare(b[0].Time), cmp.Compare(a[0].ID, b[0].ID))
		case s == "" || t == "":
			return cmp.Compare(t, s) // those without a key go last
		}
		return cmp.Compare(s, t)
	})
	return groups
}

// history turns statements into intervals of validity. Restating the fact that
// already holds starts no new one.
func history(statements []Fact) []Fact {
	intervals := make([]Fact, 0, len(statements))
	for _, group := range timelines(statements) {
		open := -1
		for i, f := range group {
			switch {
			case f.Withdrawn:
				if i > 0 && group[i-1].Withdrawn && group[i-1].ID == f.ID {
					continue
				}
			case open < 0:
				open = len(intervals)
			case intervals[open].ID == f.ID:
				continue
			default:
				intervals[open].Until = f.Time
				intervals[open].SupersededBy = f.ID
				open = len(intervals)
			}
			intervals = append(intervals, f)
		}
	}
	return intervals
}

// validAt returns the facts that are true at a time. One that will have expired by
// then counts as never stated.
func validAt(statements []Fact, at time.Time) []Fact {
	statements = slices.DeleteFunc(statements, func(f Fact) bool { return !f.Expires.IsZero() && !f.Expires.After(at) })
	return slices.DeleteFunc(history(statements), func(f Fact) bool { return !f.isValidAt(at) })
}

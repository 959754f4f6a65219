package dataset

import (
	"errors"
	"fmt"
	"time"
)

// People reads people.json, given that file or its folder: some users' chats, in which
// the user and the assistant speak in turn, and questions with the quotes that they need.
func People(path string) (out Histories, err error) {
	type person struct {
		Sessions []struct {
			Time     time.Time
			Messages []string
		}
		Now       time.Time
		Questions []struct {
			Kind, Question string
			Needs          [][]string
			Stale          []string
		}
	}
	err = readArray(resolveFile(path, "people.json"), func(p person) error {
		h := History{Now: p.Now}
		for _, s := range p.Sessions {
			session := Session{Time: s.Time}
			for i, text := range s.Messages {
				session.Turns = append(session.Turns, Turn{Role: [...]string{"user", "assistant"}[i%2], Text: text})
			}
			h.Sessions = append(h.Sessions, session)
		}
		for i, q := range p.Questions {
			h.Questions = append(h.Questions, Question{ID: out.nextID(i), Text: q.Question, Type: q.Kind, Needs: q.Needs, Stale: q.Stale})
		}
		return out.add(h)
	})
	return out, err
}

// Preferences reads users.jsonl, given that file or its folder: chats in which users
// state preferences, and later requests that depend on one.
func Preferences(path string) (out Histories, err error) {
	type user struct {
		Sessions []struct {
			Time     time.Time
			Messages []struct{ Role, Content string }
		}
		Now       time.Time
		Questions []struct{ Question, Evidence string }
	}
	err = Lines(resolveFile(path, "users.jsonl"), func(u user) error {
		h := History{Now: u.Now}
		for _, s := range u.Sessions {
			session := Session{Time: s.Time}
			for _, m := range s.Messages {
				session.Turns = append(session.Turns, Turn{Role: m.Role, Text: m.Content})
			}
			h.Sessions = append(h.Sessions, session)
		}
		for i, q := range u.Questions {
			if q.Evidence == "" {
				return fmt.Errorf(`questions[%d]: want "evidence"`, i)
			}
			h.Questions = append(h.Questions, Question{ID: out.nextID(i), Text: q.Question, Evidence: []string{q.Evidence}})
		}
		return out.add(h)
	})
	return out, err
}

// nextID names a question of the history that is to be added next.
func (hs *Histories) nextID(question int) string { return fmt.Sprintf("%d/%d", len(hs.All), question) }

func (hs *Histories) add(h History) error {
	if len(h.Sessions) == 0 || h.Now.IsZero() {
		return errors.New(`want "sessions" and "now"`)
	}
	for i, q := range h.Questions {
		if q.Text == "" {
			return fmt.Errorf(`questions[%d]: want a "question"`, i)
		}
	}
	hs.All = append(hs.All, h)
	return nil
}

package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Question comes with the passages or turns that answer it.
type Question struct {
	ID, Text string
	// Type is the data set's own grouping: a corpus, or a kind of question.
	Type     string
	Evidence []string
	// Answer and EvidenceIn are set for questions about a conversation. EvidenceIn
	// lists the sessions that hold the answer, as indexes of [History.Sessions].
	Answer     string
	EvidenceIn []int
	// Needs stands in place of Evidence as in a [Message], and Stale quotes what once
	// answered the question and no longer does.
	Needs [][]string
	Stale []string
}

// Chunking reads a folder with questions_df.csv and the files that it names,
// corpora/ID.md.
func Chunking(dir string) ([]Document, []Question, error) {
	var (
		docs      []Document
		questions []Question
		columns   []int
	)
	path := filepath.Join(dir, "questions_df.csv")
	err := readRows(path, ',', func(row []string) error {
		if columns == nil {
			for _, name := range []string{"question", "references", "corpus_id"} {
				columns = append(columns, slices.IndexFunc(row, func(s string) bool { return strings.EqualFold(s, name) }))
			}
			if slices.Contains(columns, -1) {
				return errors.New("want a header of question, references and corpus_id, with commas between")
			}
			return nil
		}
		if len(row) <= slices.Max(columns) {
			return fmt.Errorf("want %d fields, found %d", slices.Max(columns)+1, len(row))
		}
		q := Question{ID: strconv.Itoa(len(questions) + 1), Text: row[columns[0]], Type: row[columns[2]]}
		var references []struct{ Content string }
		if err := json.Unmarshal([]byte(row[columns[1]]), &references); err != nil {
			return fmt.Errorf("references: %w", err)
		}
		for _, r := range references {
			q.Evidence = append(q.Evidence, r.Content)
		}
		if q.Text == "" || len(q.Evidence) == 0 || slices.Contains(q.Evidence, "") {
			return errors.New("want a question, and references with content")
		}
		questions = append(questions, q)

		name := q.Type + ".md"
		if slices.ContainsFunc(docs, func(d Document) bool { return d.ID == name }) {
			return nil
		}
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the corpus %q is outside the folder", q.Type)
		}
		f, err := read(filepath.Join(dir, "corpora", name))
		docs = append(docs, Document{ID: name, Text: string(f.data)})
		return err
	})
	if err == nil && len(questions) == 0 {
		err = fmt.Errorf("%s: no questions", path)
	}
	return docs, questions, err
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

const (
	user = "scale"
	// One turn in lastingEvery holds a sentence that was kept.
	sessionTurns, lastingEvery = 20, 4
)

// prepareMemory gives one user as many facts as turns, with random vectors, and asks by
// keyword and vector.
func prepareMemory(ctx context.Context, s *server, size int) ([]figure, []step, error) {
	if err := importHistory(ctx, s, size); err != nil {
		return nil, nil, err
	}
	err := writeRandomVectors(ctx, s.data, func(db *record.DB) (retrieve.Scope, error) {
		return db.UserScope(ctx, memory.Owner{Tenant: tenant, User: user})
	})
	if err != nil {
		return nil, nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, nil, err
	}

	w := newGenerator(2)
	recall := func() error {
		reply, err := s.Recall(ctx, &winnowv1.RecallRequest{User: user, Query: w.query()})
		if err == nil && (len(reply.GetMemories()) == 0 || int(reply.GetCoverage().GetWithVectors()) < 2*size) {
			err = fmt.Errorf("not a full answer: %v %q", reply.GetCoverage(), reply.GetNotes())
		}
		return err
	}
	return nil, []step{
		{"recall", queries / 3, recall},
		{"assemble", queries / 3, func() error {
			_, err := s.Assemble(ctx, &winnowv1.AssembleRequest{Model: "gpt-4o", Budget: new(int32(2000)), User: user, Query: w.query()})
			return err
		}},
		{"remember, then recall", queries / 10, func() error {
			_, err := s.Remember(ctx, &winnowv1.RememberRequest{User: user, Text: w.query()})
			return errors.Join(err, recall())
		}},
	}, recall()
}

func importHistory(ctx context.Context, s *server, size int) error {
	if err := s.start(ctx, "--embedding-model", "none"); err != nil {
		return err
	}
	stream, err := s.ImportUser(ctx)
	if err != nil {
		return err
	}
	for data := range slices.Chunk(history(size), 1<<20) {
		if stream.Send(&winnowv1.ImportUserRequest{User: user, Data: data}) != nil {
			break // the reply says why
		}
	}
	if _, err = stream.CloseAndRecv(); err == nil {
		_, err = s.Recall(ctx, &winnowv1.RecallRequest{User: user, Query: "any"}) // which waits for the keyword index
	}
	return errors.Join(err, s.stop())
}

// history returns an export with a turn and a fact for each hour. Every other fact has a key.
func history(size int) []byte {
	var out bytes.Buffer
	w := newGenerator(1)
	sentence := func() string { return strings.TrimSpace(w.text(1, 1)) }
	for i := range size {
		session, position := strconv.Itoa(i/sessionTurns), i%sessionTurns
		at := time.Unix(int64(1.5e9+3600*i), 0).UTC().Format(time.RFC3339)
		if position == 0 {
			fmt.Fprintf(&out, `{"type":"session","session":%q,"format":"openai","length":%d,"noticed":%[2]d}`+"\n", session, min(sessionTurns, size-i))
		}
		first, role := sentence(), [2]string{"user", "assistant"}[i%2]
		fmt.Fprintf(&out, `{"type":"turn","session":%q,"position":%d,"time":%q,"message":{"role":%q,"content":%q}}`+"\n",
			session, position, at, role, first+" "+sentence())
		if i%lastingEvery == 0 {
			fmt.Fprintf(&out, `{"type":"fact","session":%q,"position":%d,"time":%q,"text":%q,"quote":%[4]q,"source":%q,"salience":%.2f}`+"\n",
				session, position, at, first, memory.Verbatim, 0.2+0.6*w.Float64())
		}
		fmt.Fprintf(&out, `{"type":"fact","time":%q,"text":%q,"key":%q}`+"\n", at, sentence(), [2]string{"", strconv.Itoa(i)}[i%2])
	}
	return out.Bytes()
}

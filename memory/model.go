package memory

import (
	"context"
	"crypto/sha256"
	_ "embed" // the samples
	"encoding/json"
	"fmt"
	"sync/atomic"
)

// Model is implemented by an [Index] that lets memory use its embedding model. Without
// one, memory goes by words alone, and notices no sentences.
type Model interface {
	// Embed returns a unit vector for each text, as a query or as a text to be searched.
	Embed(ctx context.Context, texts []string, queries bool) ([][]float32, error)
	// Vectors returns those that the items have so far.
	Vectors(ctx context.Context, items []int64) (map[int64][]float32, error)
	// Keep gives items the vectors that Embed made of their texts.
	Keep(ctx context.Context, vectors map[int64][]float32) error
	// Once returns what compute does. That depends only on name and on the model, so it
	// may be kept for as long as the model is.
	Once(ctx context.Context, name string, compute func() ([]byte, error)) ([]byte, error)
}

var (
	//go:embed samples/sentences.txt
	sentenceSamples string
	//go:embed samples/requests.txt
	requestSamples string
)

// A lesson is a classifier that is fitted when it is first needed.
type lesson struct {
	samples string
	queries bool
	// penalty is what did best with each sample left out in turn.
	penalty float64
	fitted  atomic.Pointer[classifier]
}

func (l *lesson) classifier(ctx context.Context, model Model) (*classifier, error) {
	if c := l.fitted.Load(); c != nil {
		return c, nil
	}
	name := fmt.Sprintf("ridge %g %x", l.penalty, sha256.Sum256([]byte(l.samples)))
	data, err := model.Once(ctx, name, func() ([]byte, error) {
		texts, classes := parseSamples(l.samples)
		vectors, err := model.Embed(ctx, texts, l.queries)
		if err != nil {
			return nil, err
		}
		return json.Marshal(fit(vectors, classes, l.penalty))
	})
	if err != nil {
		return nil, err
	}
	c := new(classifier)
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	l.fitted.Store(c)
	return c, nil
}

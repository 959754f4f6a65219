// Package embed turns text into vectors, and scores texts against a query,
// with a model that runs in this process or behind an OpenAI-compatible endpoint.
package embed

import (
	"context"
	"errors"
)

// The built-in models.
const (
	DefaultModel    = "sentence-transformers/all-MiniLM-L6-v2"
	DefaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// Progress is told how many bytes of a model's download are done.
type Progress func(done, total int64)

// Model embeds text. It is safe for concurrent use.
type Model interface {
	// Space names the vector space. Two are equal only if their vectors are comparable.
	Space() string
	// EmbedQuery returns a query's vector, of unit length.
	EmbedQuery(ctx context.Context, text string) ([]float32, error)
	// EmbedTexts returns a vector of unit length for each text to be searched.
	// A local model uses only the calling goroutine.
	EmbedTexts(ctx context.Context, texts []string) ([][]float32, error)
	// Batch is how many texts are worth passing to EmbedTexts at once.
	Batch() int
	// Relevance maps this model's cosine to a scale from 0 to 1 that all models
	// share: unrelated texts score up to about 0.15, and those on topic 0.4 or more.
	Relevance(cosine float32) float64
}

// Config chooses a model. The zero value is the built-in one.
type Config struct {
	// Model is a Hugging Face name, name@revision or a folder; with URL, the endpoint's name for it.
	Model string
	// URL is the base of an OpenAI-compatible API, and APIKey its key.
	// Neither is ever taken from the environment.
	URL, APIKey string
	// Progress, if set, follows the download. It is not called for a cached model.
	Progress Progress
}

// Open loads an embedding model, downloading it if need be.
func Open(context.Context, Config) (Model, error) { return nil, errors.ErrUnsupported }

// Reranker is a cross-encoder. It is safe for concurrent use.
type Reranker struct{}

// OpenReranker loads a cross-encoder, downloading it if need be.
func OpenReranker(context.Context, Config) (*Reranker, error) { return nil, errors.ErrUnsupported }

// Score returns the model's logit for each text as an answer to the query:
// higher is better, and above zero is more likely relevant than not.
func (*Reranker) Score(context.Context, string, []string) ([]float64, error) {
	return nil, errors.ErrUnsupported
}

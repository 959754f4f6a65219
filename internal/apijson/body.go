package apijson

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/winnow/winnow/internal/fault"
)

// ErrTooLarge is the error for a body that is over its limit.
var ErrTooLarge = errors.New("the request is too large")

// ReadBody returns a request's body, which must be within limit both as it is sent and
// once it is decompressed.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body := http.MaxBytesReader(w, r.Body, limit)
	coding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ","))
	problem := "the request cannot be decompressed as " + coding
	switch coding {
	case "", "identity":
		problem = "the request did not arrive whole"
	case "gzip", "x-gzip":
		decoder, err := gzip.NewReader(body)
		if err != nil {
			return nil, bodyError(err, problem)
		}
		body = decoder
	case "zstd":
		// The window is bounded, since a frame of a few bytes can make the decoder allocate it.
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(limit)))
		if err != nil {
			return nil, bodyError(err, problem)
		}
		defer decoder.Close()
		body = io.NopCloser(decoder)
	default:
		return nil, fault.Invalid.Errorf("Content-Encoding: a request may be compressed with gzip or zstd, not %.40q", coding)
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, body, limit))
	return data, bodyError(err, problem)
}

func bodyError(err error, problem string) error {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge, errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, zstd.ErrWindowSizeExceeded):
		return ErrTooLarge
	case err != nil:
		return fault.Invalid.Errorf("%s: %w", problem, err)
	}
	return nil
}

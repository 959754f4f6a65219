package apijson

import (
	"bytes"
	"cmp"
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

// A wholeBody is one that has been read, so that it need not be copied to be read again.
type wholeBody struct {
	*bytes.Reader
	data []byte
}

func (wholeBody) Close() error { return nil }

// SetBody gives a request a body that has been read, and is not compressed.
func SetBody(r *http.Request, data []byte) {
	r.Body = wholeBody{bytes.NewReader(data), data}
	r.ContentLength = int64(len(data))
	r.TransferEncoding = nil
	r.Header.Del("Content-Encoding")
	r.Header.Del("Content-Length")
}

// ReadBody returns a request's body, which must be within limit both as it is sent and
// once it is decompressed. It is [Metered] by count, unless that is nil.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64, count func(n int) error) ([]byte, error) {
	if whole, ok := r.Body.(wholeBody); ok {
		return whole.data, nil
	}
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
	data, err := io.ReadAll(Metered(http.MaxBytesReader(w, body, limit), count))
	return data, bodyError(err, problem)
}

// Metered tells count of the bytes that are read from r, and fails when it does.
func Metered(r io.Reader, count func(n int) error) io.Reader {
	if count == nil {
		return r
	}
	return meter{r, count}
}

type meter struct {
	r     io.Reader
	count func(int) error
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	return n, cmp.Or(m.count(n), err)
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

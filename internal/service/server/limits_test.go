package server

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/winnow/winnow/internal/fault"
)

func compress(t *testing.T, coding string, data []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser
	var err error
	if coding == "zstd" {
		w, err = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
	} else {
		w, err = gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func receive(coding string, body []byte) (*http.Request, error) {
	r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	r.Header.Set("Content-Encoding", coding)
	return r, admit(httptest.NewRecorder(), r, nil, true)
}

func TestCompressedBodiesKeepToTheLimit(t *testing.T) {
	t.Parallel()
	half := bytes.Repeat([]byte(" "), maxRequest/2)
	for _, coding := range []string{"gzip", "X-Gzip", "zstd"} {
		packed := compress(t, coding, half)
		whole := bytes.Repeat(packed, 2) // both formats allow one stream after another
		r, err := receive(coding, whole)
		if err != nil {
			t.Fatalf("%s: %v", coding, err)
		}
		if n, _ := io.Copy(io.Discard, r.Body); n != maxRequest || r.ContentLength != n || r.Header.Get("Content-Encoding") != "" {
			t.Errorf("%s: %d bytes, said to be %d, with the headers %v", coding, n, r.ContentLength, r.Header)
		}
		if _, err := receive(coding, append(whole, compress(t, coding, []byte("x"))...)); !errors.Is(err, errTooLarge) {
			t.Errorf("%s, a byte over: %v", coding, err)
		}
		small := compress(t, coding, []byte(`{"collection": "help"}`))
		for _, broken := range [][]byte{small[:len(small)-1], small[:5], []byte(`{"collection": "help"}`)} {
			if _, err := receive(coding, broken); !fault.Invalid.Is(err) {
				t.Errorf("%s, %q: %v", coding, broken, err)
			}
		}
	}
	if _, err := receive("br", []byte("{}")); !fault.Invalid.Is(err) {
		t.Errorf("an unknown coding: %v", err)
	}
	// An empty frame whose header asks for a window of a gigabyte.
	if _, err := receive("zstd", []byte("\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00")); !errors.Is(err, errTooLarge) {
		t.Errorf("a vast window: %v", err)
	}
}

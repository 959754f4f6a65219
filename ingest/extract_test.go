package ingest_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/ingest"
)

func utf16Bytes(s string, bigEndian bool) string {
	var b []byte
	for _, u := range utf16.Encode([]rune(s)) {
		if bigEndian {
			b = append(b, byte(u>>8), byte(u))
		} else {
			b = append(b, byte(u), byte(u>>8))
		}
	}
	return string(b)
}

func TestExtractReadsEverySpelling(t *testing.T) {
	const clean = "# Café\n\nNaïve text.\n"
	for name, tc := range map[string]struct{ data, encoding string }{
		"clean":              {data: clean},
		"byte-order mark":    {data: "\uFEFF" + clean},
		"CRLF":               {data: strings.ReplaceAll(clean, "\n", "\r\n")},
		"CR":                 {data: strings.ReplaceAll(clean, "\n", "\r")},
		"decomposed":         {data: "# Cafe\u0301\n\nNai\u0308ve text.\n"},
		"UTF-16LE":           {data: utf16Bytes("\uFEFF"+clean, false)},
		"UTF-16BE":           {data: utf16Bytes("\uFEFF"+clean, true)},
		"UTF-16 by name":     {data: utf16Bytes(clean, false), encoding: "utf-16le"},
		"Latin-1 by name":    {data: "# Caf\xe9\n\nNa\xefve text.\n", encoding: "Latin1"},
		"UTF-8 among others": {data: clean, encoding: "windows-1252"},
		"mark overrides one": {data: "\uFEFF" + clean, encoding: "shift_jis"},
	} {
		got, err := ingest.Extract("a.md", []byte(tc.data), ingest.ExtractOptions{Encoding: tc.encoding})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		want := ingest.Document{Name: "a.md", Text: clean, Extractor: ingest.Extractor}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestExtractNamesTheCause(t *testing.T) {
	for _, tc := range []struct {
		data, encoding, want string
		binary               bool
	}{
		{data: "\x89PNG\r\n\x1a\n\x00\x00", want: "zero bytes", binary: true},
		{data: "%PDF-1.4\n%\xe2\xe3\n", want: "PDF", binary: true},
		{data: "one\r\ntwo\r\ncaf\xe9\r\n", want: "line 3 is not valid UTF-8: name the file's encoding with --encoding"},
		{data: "\uFFFD\ncaf\xe9", encoding: "utf-8", want: "line 2 is not valid UTF-8"},
		{data: "ok\n\x81\x20", encoding: "shift_jis", want: "line 2 is not valid shift_jis"},
		{data: "ok", encoding: "klingon", want: `unknown encoding "klingon"`},
	} {
		_, err := ingest.Extract("a.txt", []byte(tc.data), ingest.ExtractOptions{Encoding: tc.encoding})
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ingest.ErrBinary) != tc.binary {
			t.Errorf("Extract(%q) = %v, want %q (binary: %t)", tc.data, err, tc.want, tc.binary)
		}
	}
}

func TestFromTextNormalises(t *testing.T) {
	got := ingest.FromText("id", "Cafe\u0301", "\uFEFFa\r\nb\xff")
	want := ingest.Document{Name: "id", Title: "Café", Text: "a\nb\uFFFD", Extractor: "text/1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

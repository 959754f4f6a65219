package texts

import (
	"encoding/binary"
	"errors"
	"strings"
)

// A patch is steps, each of which adds some bytes and then copies some from the source. It is
// not compressed, so a search of the data folder's bytes still shows whether a text is there.

const (
	// minCopy is the length of the pieces by which the source is indexed.
	minCopy = 16
	// maxPieces bounds that index, so of a long source only some pieces are in it.
	maxPieces = 1 << 16
)

// Patch returns what makes body out of the bodies of parts.
func Patch(body string, parts ...*Text) []byte {
	source := joined(parts)
	stride := max(minCopy, len(source)/maxPieces)
	offsets := make(map[string]int, len(source)/stride)
	for at := (len(source)/stride - 1) * stride; at >= 0; at -= stride {
		offsets[source[at:at+minCopy]] = at // backwards, so that the first wins
	}
	patch := []byte{}
	step := func(added string, from, length int) {
		patch = append(binary.AppendUvarint(patch, uint64(len(added))), added...)
		patch = binary.AppendUvarint(binary.AppendUvarint(patch, uint64(from)), uint64(length))
	}
	done := 0
	for at := 0; at+minCopy <= len(body); {
		from, ok := offsets[body[at:at+minCopy]]
		if !ok {
			at++
			continue
		}
		for at > done && from > 0 && body[at-1] == source[from-1] {
			at, from = at-1, from-1
		}
		length := 0
		for at+length < len(body) && from+length < len(source) && body[at+length] == source[from+length] {
			length++
		}
		step(body[done:at], from, length)
		at += length
		done = at
	}
	step(body[done:], 0, 0)
	return patch
}

var errDamaged = errors.New("a stored text is damaged")

// Apply is the reverse of [Patch].
func Apply(patch []byte, parts ...*Text) (string, error) {
	source := joined(parts)
	number := func(most int) (int, bool) {
		n, size := binary.Uvarint(patch)
		patch = patch[max(size, 0):]
		return int(n), size > 0 && n <= uint64(most)
	}
	var body strings.Builder
	for len(patch) > 0 {
		added, ok := number(len(patch))
		if !ok || added > len(patch) {
			return "", errDamaged
		}
		body.Write(patch[:added])
		patch = patch[added:]
		from, ok := number(len(source))
		length, fits := number(len(source))
		if !ok || !fits || from+length > len(source) {
			return "", errDamaged
		}
		body.WriteString(source[from : from+length])
	}
	return body.String(), nil
}

func joined(parts []*Text) string {
	bodies := make([]string, len(parts))
	for i, part := range parts {
		bodies[i] = part.Body
	}
	return strings.Join(bodies, "")
}

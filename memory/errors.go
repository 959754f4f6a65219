package memory

import (
	"errors"
	"fmt"
)

// The errors that a caller can act on. Test for them with [errors.Is].
var (
	ErrNotFound = errors.New("memory: not found")
	ErrInvalid  = errors.New("memory: invalid request")
	ErrConflict = errors.New("memory: changed meanwhile")
)

// The limits that only the store can check. Both are an [ErrInvalid].
var (
	ErrTooManyFacts = errorf(ErrInvalid, "a user may have %d facts: forget some first", MaxFacts)
	ErrProfileFull  = errorf(ErrInvalid, "pinned: a user's pinned facts may have %d bytes, since every prompt shows them: unpin one first", MaxPinnedBytes)
)

// problem is one of those errors, in words that name what is at fault.
type problem struct {
	kind error
	text string
}

func (p *problem) Error() string { return p.text }
func (p *problem) Unwrap() error { return p.kind }

func errorf(kind error, format string, args ...any) error {
	return &problem{kind: kind, text: fmt.Sprintf(format, args...)}
}

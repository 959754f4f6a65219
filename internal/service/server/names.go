package server

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// containing returns a test for the names that hold part, whatever their case and Unicode form.
func containing(part string) func(name string) bool {
	caser := cases.Fold()
	fold := func(text string) string { return norm.NFC.String(caser.String(text)) }
	part = fold(part)
	return func(name string) bool { return part == "" || strings.Contains(fold(name), part) }
}

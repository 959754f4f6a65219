// Package budget counts tokens, and chooses what fills a window.
//
// A [Counter] counts whole requests as a provider bills them. [Select] takes the
// passages and memories that a search found, and returns the most valuable text
// that fits in so many tokens. Neither does any I/O.
package budget

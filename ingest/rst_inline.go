package ingest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// An inline literal, or interpreted text: its role, its content, and a role or
	// the underscores of a link after it.
	rstInline = regexp.MustCompile("``(?s:.+?)``|(:[\\w.+:-]+:)?`([^`\\s][^`]*)`(__?|:[\\w.+-]+:)?")
	rstTarget = regexp.MustCompile(`\s<[^<>]+>\z`)

	// Roles whose content, unless it gives a title, is only a target or an icon's name.
	rstTargetRoles = strings.Fields(":ref: :doc: :numref: :octicon: :icon: :fa: :fas: :far: :fab:")
	// Roles whose content is code, in which angle brackets are not a target.
	rstCodeRoles = strings.Fields(":code: :literal: :samp: :math: :command: :file: :kbd:")
)

// maskRSTInline masks the roles and link targets of a paragraph.
func maskRSTInline(m *mask, within span) {
	text := m.text[within.start:within.end]
	if !strings.Contains(text, "`") {
		return
	}
	for _, at := range rstInline.FindAllStringSubmatchIndex(text, -1) {
		if at[4] < 0 || at[2] < 0 && at[6] < 0 {
			continue // a literal, or text in the default role
		}
		role := text[at[0] : at[4]-1]
		content := span{within.start + at[4], within.start + at[5]}
		if target := rstTarget.FindStringIndex(text[at[4]:at[5]]); target != nil && !slices.Contains(rstCodeRoles, role) {
			content.end = content.start + target[0]
		} else if slices.Contains(rstTargetRoles, role) {
			content.end = content.start
		}
		m.elide(within.start+at[0], content.start)
		m.elide(content.end, within.start+at[1])
		switch role {
		case ":sup:", ":superscript:":
			m.spell(within.start+at[0], content.start, "^")
		case ":strike:", ":del:", ":strikethrough:":
			m.strike(span{within.start + at[0], within.start + at[1]}, content)
		}
	}
}

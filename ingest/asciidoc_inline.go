package ingest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	adocInline = regexp.MustCompile("`[^`\\n]+`|\\+\\+\\+.*?\\+\\+\\+|\\\\\\S+|" + // stays as it is
		`\b(?:(?:link|xref|image|icon|footnote|kbd|btn|pass|stem|anchor|indexterm2?):|(?:image|video|audio|include|toc|ifn?def|ifeval|endif)::)[^\s\[]*\[(?P<macro>[^]]*)\]|` +
		`(?:\b(?:https?://|ftp://|mailto:)|\{[\w-]+\})[^\s\[]*\[(?P<link>[^]]*)\]|` +
		`\bmenu:(?P<menu>[^\[\n]+\[[^]]*\])|<<[\pL_][^,>\s]*(?:, *(?P<xref>[^>]*))?>>|\[\[[\pL_][\w:.-]*(?:,[^]]*)?\]\]|` +
		`\[[.#]?[\w.-]+\]##?(?P<styled>[^#\n]+)##?`)
	// Of a macro's attributes, the first is its text, unless it has a name.
	adocMacroText  = regexp.MustCompile(`\A(?:"([^"]*)"|([^=]*?)\^?(?:(?:,\s*\d+%?)*\z|(?:,\s*\d+%?)*,\s*[\w-]+=))`)
	adocShownValue = regexp.MustCompile(`\b(?:alt|title|caption)=(?:"([^"]*)"|([^,\]]*))`)
)

// inline masks the macros, anchors and link targets of a paragraph.
func (r *adocReader) inline(within span) {
	if !strings.ContainsAny(r.text[within.start:within.end], "[<") {
		return
	}
	for at := range r.matches(adocInline, within) {
		match := r.text[at[0]:at[1]]
		if strings.ContainsAny(match[:1], "`+\\") {
			continue
		}
		r.hide(at[0], at[1])
		group := slices.IndexFunc(at[2:], func(offset int) bool { return offset >= 0 }) + 2
		if group < 2 {
			continue
		}
		shown := span{at[group], at[group+1]}
		name, _, _ := strings.Cut(match, ":")
		switch kind := adocInline.SubexpNames()[group/2]; {
		case slices.Contains([]string{"include", "ifeval", "icon", "anchor"}, name):
		case shown.start == shown.end && (kind == "link" || name == "link"): // the URL is the text
			r.show(at[0]+len(match)-len(strings.TrimPrefix(match, "link:")), shown.start-1)
		case kind == "macro" && !slices.Contains([]string{"footnote", "pass", "stem", "kbd", "ifdef", "ifndef"}, name) || kind == "link":
			r.showGroups(shifted(adocMacroText.FindStringSubmatchIndex(r.text[shown.start:shown.end]), shown.start))
			r.showMatches(adocShownValue, shown)
		default:
			r.show(shown.start, shown.end)
			if kind == "styled" && strings.Contains(match, "line-through]") {
				r.strike(span{at[0], at[1]}, shown)
			}
		}
	}
}

package ingest

import (
	"path"
	"regexp"
	"strings"
)

var (
	markdownExtensions = set(`.md .markdown .mdx .mdown .mkd .qmd .rmd`)
	proseExtensions    = set(`.txt .text .rst .adoc .asciidoc .org .tex`)

	// Code without a grammar here, configuration and data. They are listed,
	// and prose is the default, because an id such as "doc.v2" or
	// "example.com" only seems to have an extension.
	lineExtensions = set(`.asm .awk .bash .bat .bazel .bzl .cfg .clj .cmake .conf .cs .css .csv .cue .dart
		.diff .dockerfile .el .elm .erl .ex .exs .f90 .fish .fs .gradle .graphql .groovy .hcl .hs .htm .html
		.ini .ipynb .jl .json .jsonc .jsonl .kt .kts .less .lisp .log .lua .m .mk .ml .mm .mod .ndjson .nim
		.nix .patch .php .pl .pm .properties .proto .ps1 .r .rb .s .sass .scala .scss .sh .sol .sql .svelte
		.svg .swift .tf .tmpl .toml .tsv .v .vb .vim .vue .xml .yaml .yml .zig .zsh`)
	lineNames = set(`makefile gnumakefile dockerfile containerfile justfile gemfile rakefile jenkinsfile
		vagrantfile procfile codeowners cmakelists.txt requirements.txt`)

	// A title on the first line, or a subheading after a blank one. A single
	// "#" further down is as likely to be a comment.
	looksLikeMarkdown = regexp.MustCompile(`\A\s*#{1,6} \S`)
)

// outlineOf picks a chunker by the document's name and runs it.
func outlineOf(name, text string, target int) outline {
	base := strings.ToLower(path.Base(name))
	ext := path.Ext(base)
	all := span{0, len(text)}
	if lang := languages[ext]; lang != nil {
		if o, ok := codeOutline(lang, text, target); ok {
			return o
		}
		return outline{cuts: lineCuts(nil, text, all, 0)}
	}
	switch {
	case markdownExtensions[ext]:
		return markdownOutline(text)
	case lineExtensions[ext] || lineNames[base] || name != "" && base == ext || strings.HasPrefix(text, "#!"):
		return outline{cuts: lineCuts(nil, text, all, 0)}
	case !proseExtensions[ext] && (looksLikeMarkdown.MatchString(text) || strings.Contains(text, "\n\n## ")):
		return markdownOutline(text)
	}
	return outline{cuts: proseCuts(nil, text, all)}
}

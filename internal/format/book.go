package format

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// readBook reads an EPUB's chapters in reading order, without its table of contents.
func readBook(a *archive, w *writer) error {
	container, err := a.tree("META-INF/container.xml")
	if err != nil {
		return err
	}
	name := resolve("", container.first("rootfile").attr("full-path"))
	book, err := a.tree(name)
	if err != nil {
		return err
	}
	// Fonts are often listed here too, in books that anyone may read.
	encryption, err := a.optional("META-INF/encryption.xml")
	if err != nil {
		return err
	}
	locked := map[string]bool{}
	for ref := range encryption.all("CipherReference") {
		locked[resolve("", ref.attr("URI"))] = true
	}
	items := map[string]*node{}
	for item := range book.all("item") {
		items[item.attr("id")] = item
	}

	about := book.child("metadata")
	w.title = about.first("title").value()
	w.prose(w.title)
	for creator := range about.all("creator") {
		w.prose(creator.value())
	}
	description, err := parseHTML(about.first("description").value())
	if err != nil {
		return err
	}
	(&page{writer: w, looks: applyStyles(description), inContent: true}).write(description)
	for ref := range book.all("itemref") {
		item := items[ref.attr("idref")]
		const longestChain = 8 // of stand-ins for a part that not every reader knows
		for i := 0; i < longestChain && item.attr("fallback") != "" && !strings.Contains(item.attr("media-type"), "html"); i++ {
			item = items[item.attr("fallback")]
		}
		if !strings.Contains(item.attr("media-type"), "html") || slices.Contains(strings.Fields(item.attr("properties")), "nav") {
			continue
		}
		chapter := resolve(name, item.attr("href"))
		if locked[chapter] {
			return errors.New("it is encrypted with DRM")
		}
		if err := cmp.Or(readChapter(a, w, chapter), w.err); err != nil {
			return err
		}
	}
	return nil
}

func readChapter(a *archive, w *writer, name string) error {
	data, err := a.bytes(name)
	if err != nil {
		return err
	}
	text, err := markupText(file{name: name, data: data})
	if err != nil {
		return damaged(name, errors.New("it is not text in UTF-8 or UTF-16"))
	}
	root, err := parseHTML(closeEmptyTags(text))
	if err != nil {
		return err
	}
	var sheets []string
	for link := range root.Descendants() {
		if link.DataAtom != atom.Link || attr(link, "rel") != "stylesheet" || !a.has(resolve(name, attr(link, "href"))) {
			continue
		}
		css, err := a.bytes(resolve(name, attr(link, "href")))
		if err != nil {
			return err
		}
		sheets = append(sheets, string(css))
	}
	(&page{writer: w, looks: applyStyles(root, sheets...), inContent: true}).write(root)
	return nil
}

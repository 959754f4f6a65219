//go:build unix

package main

import "testing"

func TestEachFileHasItsMetadataAndKeepsItOnRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{
		"docs/hr/pay.txt": "otter", "docs/hr/[old].txt": "otter", "docs/faq.md": "otter",
		"labels.json": `{"hr": {"team": "hr", "year": 9}, "*.md": {"year": "2024"}, "hr/[old].txt": {"team": "archive"}, "typo.md": {}}`,
	})
	labelled := []string{"docs", "--metadata", "team=all", "--metadata-file", "labels.json"}
	contains(t, u.ok(append([]string{"ingest"}, labelled...)...).stderr, `warning: metadata was given for "typo.md"`)
	u.ingest(counts{0, 0, 3, 0}, labelled...)
	u.ingest(counts{0, 0, 3, 0}, "docs", "--keep-metadata")

	u.write(files{"docs/hr/pay.txt": "otter and heron"})
	u.ingest(counts{0, 1, 2, 0}, "docs", "--keep-metadata")
	u.ok("search", "otter", "--from", "docs")
	u.finds("docs/hr/pay.txt", "otter", "--filter", "team=hr")
	u.finds("docs/faq.md", "otter", "--filter", "year>10")
	u.finds("docs/hr/[old].txt", "otter", "--filter", "year<=9", "--filter", "team!=hr")
	u.finds("docs/faq.md", "otter", "--filter", `{"$not": {"year": 9}}`, "--filter", "team=all", "--filter", "team=hr")

	contains(t, u.ok("ingest", "docs").stderr, "warning: ", `lost the metadata "team", "year"`, "--keep-metadata")
	contains(t, u.ok("documents", "list", "--filter", "team=hr").stderr, `no document has the key "team"`)
}

package walk

import (
	"bytes"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// The largest files that are read. A document is mostly pictures and fonts.
const (
	MaxFileSize     = 24 << 20
	maxDocumentSize = 128 << 20
)

// errLargeDocument is an error, not a reason to skip, since nobody keeps such a file
// beside their documents and expects it to be skipped.
var errLargeDocument = errors.New("larger than 128 MB")

const (
	// headSize is how much of a file git looks at to call it binary.
	headSize = 8000
	// minifiedLine is the mean line length above which a script or style sheet
	// was not written by hand. People average 30 to 50 bytes, minifiers 500 or more.
	minifiedLine = 300
	// minifiedSize exempts a short one-liner.
	minifiedSize = 1000
)

// Why something is skipped.
const (
	badName           = "name is not valid UTF-8"
	binary            = "binary (holds a NUL byte)"
	brokenLink        = "broken symbolic link"
	dataFolder        = "Winnow's data folder"
	dependencies      = "installed dependencies"
	image             = "image"
	inwardLink        = "symbolic link within the folder"
	keyFile           = "may hold keys"
	lockFile          = "lock file"
	minified          = "minified"
	outwardLink       = "symbolic link that leaves the folder"
	oversized         = "larger than 24 MB"
	sidecarFile       = "left beside a document by Office or macOS"
	specialFile       = "not a regular file"
	unsupportedFormat = "an old Office or OpenDocument format: save it as DOCX, PPTX, XLSX or PDF"
	versionControl    = "version control"
)

// folderKinds also match files, since a worktree's .git is one.
var folderKinds = index(map[string]string{
	versionControl: ".git .hg .svn .bzr .jj _darcs",
	keyFile:        ".ssh .gnupg .aws",
	dependencies:   "node_modules",
})

// fileKinds holds whole names and "*" with an ending, in lower case. Binaries
// need no entry: their content gives them away.
var fileKinds = index(map[string]string{
	keyFile: `.env *.env .envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg
		id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
		*.tfstate *.tfstate.backup`,
	lockFile: `*.lock *.lockb *.lockfile *.lock.json *.lock.hcl package-lock.json npm-shrinkwrap.json
		pnpm-lock.yaml package.resolved go.sum go.work.sum`,
	minified:          "*.min.js *.min.mjs *.min.css *.js.map *.mjs.map *.css.map",
	image:             "*.png *.jpg *.jpeg *.gif *.webp *.ico *.bmp *.tif *.tiff *.svg",
	unsupportedFormat: "*.doc *.ppt *.xls *.odt *.odp *.ods",
})

// privateKey finds a key file under any name: PEM armour at its start, or a
// cloud account's JSON. Prose and code that only mention a key are read.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^\x{FEFF}?\s*|"private_key":\s*")-----BEGIN [A-Z ]*PRIVATE KEY`)
})

func index(kinds map[string]string) map[string]string {
	reasons := map[string]string{}
	for reason, names := range kinds {
		for name := range strings.FieldsSeq(names) {
			reasons[name] = reason
		}
	}
	return reasons
}

func skipFolder(name string) string {
	return folderKinds[name]
}

// skipName judges a file by its absolute path, so that a key is known by its
// folder even when that is the root.
func skipName(abs string) string {
	if skipFolder(filepath.Base(filepath.Dir(abs))) == keyFile {
		return keyFile
	}
	name := strings.ToLower(filepath.Base(abs))
	if strings.HasPrefix(name, "~$") || strings.HasPrefix(name, "._") {
		return sidecarFile
	}
	if reason := fileKinds[name]; reason != "" {
		return reason
	}
	for i, c := range name {
		if c == '.' && fileKinds["*"+name[i:]] != "" {
			return fileKinds["*"+name[i:]]
		}
	}
	if strings.HasPrefix(name, ".env.") {
		switch path.Ext(name) {
		case ".example", ".sample", ".template": // these are there to be read
		default:
			return keyFile
		}
	}
	return ""
}

// isDocument reports whether a file is of a format from which the server extracts text.
func isDocument(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf", ".docx", ".docm", ".pptx", ".pptm", ".xlsx", ".xlsm", ".epub", ".ipynb", ".eml", ".mbox":
		return true
	}
	return false
}

func sizeLimit(name string) int64 {
	if isDocument(name) {
		return maxDocumentSize
	}
	return MaxFileSize
}

func tooLarge(name string) Entry {
	if isDocument(name) {
		return Entry{Path: name, Err: errLargeDocument}
	}
	return Entry{Path: name, Skipped: oversized}
}

func skipHead(head []byte, opts Options) string {
	utf16 := opts.Wide || bytes.HasPrefix(head, []byte{0xFF, 0xFE}) || bytes.HasPrefix(head, []byte{0xFE, 0xFF})
	switch {
	case !utf16 && bytes.IndexByte(head, 0) >= 0:
		return binary
	case bytes.Contains(head, []byte("PRIVATE KEY")) && privateKey().Match(head):
		return keyFile
	}
	return ""
}

func skipContent(name string, content []byte) string {
	// Prose and data often have long lines, so only these are judged by theirs.
	switch strings.ToLower(path.Ext(name)) {
	case ".js", ".mjs", ".cjs", ".css":
		lines := 1 + max(bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r")))
		if len(content) > minifiedSize && len(content)/lines > minifiedLine {
			return minified
		}
	}
	return ""
}

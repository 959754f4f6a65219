package format

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

const (
	// maxUnpacked bounds the size that an archive declares, which archive/zip enforces.
	// It also bounds the total read, since a part may be named many times.
	maxUnpacked = 256 << 20

	// Office wraps an encrypted file in the container of its old binary formats.
	oleSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	oleEncrypted = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00"
)

var (
	errEncrypted        = errors.New("it is encrypted: save a copy without its password")
	errUnpackedTooLarge = fmt.Errorf("it unpacks to more than %d MB", maxUnpacked>>20)
)

// An archive is the zip file of an Office document or a book.
type archive struct {
	ctx   context.Context
	file  file
	parts map[string]*zip.File // by name in lower case
	read  uint64               // bytes unpacked so far
	nodes int                  // XML nodes in memory
	text  int                  // bytes of text so far
}

// zipped adapts a function that reads an archive to one that reads a file.
func zipped(read func(*archive, *writer) error) func(context.Context, file, *writer) error {
	return func(ctx context.Context, f file, w *writer) error {
		a, err := openArchive(ctx, f.data)
		if err != nil {
			return err
		}
		a.file = f
		return read(a, w)
	}
}

func openArchive(ctx context.Context, data []byte) (*archive, error) {
	if bytes.HasPrefix(data, []byte(oleSignature)) {
		if bytes.Contains(data, []byte(oleEncrypted)) {
			return nil, errEncrypted
		}
		return nil, errors.New("it is in an Office format from before 2007, whatever its name: save it in the new one")
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err == nil:
	case bytes.HasPrefix(data, []byte("PK")):
		return nil, errors.New("it is cut off or damaged: its zip archive has no directory")
	default:
		return nil, errors.New("it is not what its extension says: it is no zip archive")
	}
	a := &archive{ctx: ctx, parts: make(map[string]*zip.File, len(z.File))}
	var size uint64
	for _, f := range z.File {
		if f.Flags&1 != 0 {
			return nil, errEncrypted
		}
		size += min(f.UncompressedSize64, maxUnpacked+1)
		if size > maxUnpacked {
			return nil, errUnpackedTooLarge
		}
		a.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	return a, nil
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

func (a *archive) open(name string) (io.ReadCloser, error) {
	f := a.parts[strings.ToLower(name)]
	if f == nil {
		return nil, fmt.Errorf("it is damaged, or not what its extension says: it has no part %.100q", name)
	}
	// Opening a part costs about as much as reading 4 KB of it.
	a.read += max(f.UncompressedSize64, 4<<10)
	if a.read > maxUnpacked {
		return nil, errUnpackedTooLarge
	}
	if err := a.ctx.Err(); err != nil {
		return nil, err
	}
	r, err := f.Open()
	return r, damaged(name, err)
}

// bytes returns a part that is a file of its own, such as a chapter.
func (a *archive) bytes(name string) ([]byte, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxText+1))
	if len(data) > maxText {
		return nil, errTooMuchText
	}
	return data, damaged(name, err)
}

func damaged(part string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("it is cut off or damaged: %.100q: %w", part, err)
}

// resolve returns the name of the part that a link in another leads to.
func resolve(from, link string) string {
	if plain, err := url.PathUnescape(link); err == nil {
		link = plain
	}
	if strings.HasPrefix(link, "/") {
		return path.Clean(link)[1:]
	}
	return path.Join(path.Dir(from), link)
}

// A part is one XML file of an Office document, with its links to other parts.
type part struct {
	*node
	byID   map[string]string
	byType map[string]string // by the last word of the type
}

// links reads only what a part links to.
func (a *archive) links(name string) (part, error) {
	p := part{byID: map[string]string{}, byType: map[string]string{}}
	dir, base := path.Split(name)
	rels, err := a.optional(dir + "_rels/" + base + ".rels")
	for rel := range rels.all("Relationship") {
		target := resolve(name, rel.attr("Target"))
		p.byID[rel.attr("Id")], p.byType[path.Base(rel.attr("Type"))] = target, target
	}
	return p, err
}

func (a *archive) part(name string) (part, error) {
	p, err := a.links(name)
	if err == nil {
		p.node, err = a.tree(name)
	}
	return p, err
}

// main returns the part that an Office document starts from, which must have the given root.
func (a *archive) main(usual, root string) (part, error) {
	top, err := a.links("")
	if err != nil {
		return part{}, err
	}
	if name := top.byType["officeDocument"]; name != "" {
		usual = name
	}
	p, err := a.part(usual)
	if err == nil && p.name != root {
		err = fmt.Errorf("it is not what its extension says: it holds a %.40s, not a %s", p.name, root)
	}
	return p, err
}

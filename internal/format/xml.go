package format

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxNodes bounds the elements and attributes held of one file, at some 150 bytes
	// each. A thousand pages of Word have a million.
	maxNodes = 5_000_000
	// maxToken bounds a tag or a run of text, which the decoder holds whole. The longest
	// in real files are drawings, kept in an attribute.
	maxToken = 8 << 20
)

var (
	errTooManyNodes = fmt.Errorf("it has more than %d million elements and attributes", maxNodes/1_000_000)
	errLongToken    = fmt.Errorf("it has a tag or a run of text of more than %d MB", maxToken>>20)
)

// A node is an XML element, known by its local name. A nil node is empty, so a path
// through ones that may be missing needs no checks.
type node struct {
	name     string
	attrs    []xml.Attr
	text     []byte // directly within it
	children []*node
}

func (a *archive) tree(name string) (*node, error) { return a.stream(name, "", nil) }

// optional returns nil for a part that is not there.
func (a *archive) optional(name string) (*node, error) {
	if !a.has(name) {
		return nil, nil
	}
	return a.tree(name)
}

// stream parses a part. Elements of one name are handed to each and not kept, so that
// a sheet's rows are never all in memory as XML.
func (a *archive) stream(name, element string, each func(*node) error) (*node, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	limited := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
	d := xml.NewDecoder(limited)
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // only UTF-8 and UTF-16 are allowed
	d.Entity = xml.HTMLEntity
	open := []*node{{}}
	before := 0
	for {
		limited.N = maxToken
		token, err := d.Token()
		switch {
		case limited.N == 0:
			return nil, errLongToken
		case errors.Is(err, io.EOF) && len(open[0].children) > 0:
			return open[0].children[0], nil
		case err != nil:
			return nil, damaged(name, err)
		}
		switch top := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == element {
				before = a.nodes
			}
			a.nodes += 1 + len(t.Attr)
			if a.nodes > maxNodes {
				return nil, errTooManyNodes
			}
			if len(open) > maxDepth {
				return nil, errTooDeep
			}
			open = append(open, &node{name: t.Name.Local, attrs: t.Attr})
		case xml.CharData:
			if top.name == "t" { // the text of every Office format
				a.text += len(t)
			}
			top.text = append(top.text, t...)
			if a.text > maxText {
				return nil, errTooMuchText
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			switch parent := open[len(open)-1]; top.name {
			case "Fallback": // says again what the Choice before it does
			case element:
				if err := cmp.Or(each(top), a.ctx.Err()); err != nil {
					return nil, err
				}
				a.nodes = before
			default:
				parent.children = append(parent.children, top)
			}
		}
	}
}

// attr returns an attribute by its local name, which for a link to another part starts with "r:".
func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	name, link := strings.CutPrefix(name, "r:")
	for _, a := range n.attrs {
		if a.Name.Local == name && link == strings.HasSuffix(a.Name.Space, "/relationships") {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute, or 0 if it is no whole number of 32 bits.
func (n *node) number(name string) int {
	i, err := strconv.ParseInt(n.attr(name), 10, 32)
	if err != nil {
		return 0
	}
	return int(i)
}

// child follows a path of names, taking the first of each.
func (n *node) child(names ...string) *node {
	if n == nil || len(names) == 0 {
		return n
	}
	for _, c := range n.children {
		if c.name == names[0] {
			return c.child(names[1:]...)
		}
	}
	return nil
}

// all returns the outermost elements below n that have one of the names, in order.
func (n *node) all(names ...string) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(names, yield) }
}

func (n *node) visit(names []string, yield func(*node) bool) bool {
	if n == nil {
		return true
	}
	for _, c := range n.children {
		if slices.Contains(names, c.name) {
			if !yield(c) {
				return false
			}
		} else if !c.visit(names, yield) {
			return false
		}
	}
	return true
}

// named returns the children of n that have a name.
func (n *node) named(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		if n == nil {
			return
		}
		for _, c := range n.children {
			if c.name == name && !yield(c) {
				return
			}
		}
	}
}

func (n *node) first(name string) *node {
	for c := range n.all(name) {
		return c
	}
	return nil
}

func (n *node) value() string {
	if n == nil {
		return ""
	}
	return string(n.text)
}

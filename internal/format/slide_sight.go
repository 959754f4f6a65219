package format

import (
	"cmp"
	"slices"
	"strings"
)

// dropIllegible removes from a slide the runs that are of one point, or in the colour of
// a background that has nothing else on it. It reports whether there were any.
func dropIllegible(slide *node, layouts []*node, theme *node) (dropped bool) {
	levels := append([]*node{slide}, layouts...)
	colours := palette{theme: theme}
	for _, level := range levels {
		colours.roles = cmp.Or(colours.roles, level.child("clrMapOvr", "overrideClrMapping"), level.child("clrMap"))
	}
	paper := colours.plainPaper(levels)
	for p := range slide.all("p") {
		p.children = slices.DeleteFunc(p.children, func(r *node) bool {
			look := r.child("rPr")
			outlined := look.child("ln") != nil || look.child("highlight") != nil || look.child("effectLst") != nil
			drop := strings.TrimSpace(r.child("t").value()) != "" && (look.attr("sz") == "100" || paper != "" && !outlined && colours.of(look.child("solidFill")) == paper)
			dropped = dropped || drop
			return drop
		})
	}
	return dropped
}

// A palette is a theme's colours, and the roles that a slide gives them.
type palette struct{ theme, roles *node }

// plainPaper returns the colour of a slide's background, given the slide, its layout and
// its master. It returns "" if that is not one colour, or anything but text is drawn on it.
func (p palette) plainPaper(levels []*node) string {
	var background *node
	for _, level := range levels {
		shapes := level.child("cSld", "spTree")
		for range shapes.all("pic", "graphicFrame", "style", "contentPart") {
			return ""
		}
		for look := range shapes.all("spPr", "grpSpPr") {
			if slices.ContainsFunc(look.children, func(n *node) bool { return strings.HasSuffix(n.name, "Fill") && n.name != "noFill" }) {
				return ""
			}
		}
		background = cmp.Or(background, level.child("cSld", "bg"))
	}
	// 1001 is the first of the theme's backgrounds.
	if ref, fills := background.child("bgRef"), p.theme.first("bgFillStyleLst"); ref.attr("idx") == "1001" && fills != nil && len(fills.children) > 0 && p.of(fills.children[0]) == "phClr" {
		return p.of(ref)
	}
	return p.of(background.child("bgPr", "solidFill"))
}

// of returns a fill's colour, as "FFFFFF", or "" if it is made lighter or darker.
func (p palette) of(fill *node) string {
	if fill == nil || len(fill.children) != 1 || len(fill.children[0].children) > 0 {
		return ""
	}
	name := fill.children[0].attr("val")
	own := p.theme.child("themeElements", "clrScheme", cmp.Or(p.roles.attr(name), name))
	return cmp.Or(own.child("srgbClr").attr("val"), own.child("sysClr").attr("lastClr"), name)
}

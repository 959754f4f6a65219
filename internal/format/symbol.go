package format

import (
	"strings"
	"unicode"
)

// A symbolFont draws other characters than its codes stand for: in Symbol, "5 mg" is
// 5 μγ. Where Unicode has several like a picture, the best known is taken.
type symbolFont map[rune]rune

// glyphs makes a font of the characters that follow from each code.
func glyphs(from map[rune]string) symbolFont {
	font := symbolFont{' ': ' '}
	for code, chars := range from {
		for i, r := range []rune(chars) {
			font[code+rune(i)] = r
		}
	}
	return font
}

var symbolFonts = map[string]symbolFont{
	"symbol": glyphs(map[rune]string{
		0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
		0xa0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
		0xf1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
	}),
	"wingdings": glyphs(map[rune]string{
		0x21: "✏✂✁👓🔔📖🕯☎✆✉✉", 0x36: "⌛⌨", 0x3f: "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄✝", 0x6c: "●○■☐☐☐☐◆◆◆❖◆☒",
		0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x9e: "••▪○○○◉◎○▪☐", 0xab: "★", 0xd5: "⌫⌦◄➢▲▼",
		0xdf: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⇔⇕", 0xfb: "✗✓☒☑",
	}),
	"wingdings2": glyphs(map[rune]string{0x2a: "☐", 0x3c: "👍👎", 0x4f: "✗✓☒☑☒☒⊗⊗🚫🚫", 0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x98: "●○○", 0xa2: "■☐"}),
	"wingdings3": glyphs(map[rune]string{0x21: "←→↑↓↖↗↙↘", 0x31: "↔↕", 0x66: "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷"}),
	"webdings":   glyphs(map[rune]string{0x33: "◀▶▲▼", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6e: "●", 0x72: "✗?", 0x78: "🚫⊖🚭"}),
	"zapfdingbats": glyphs(map[rune]string{
		0x21: "✁✂✃✄☎✆✇✈✉☛☞✌✍✎✏✐✑✒✓✔✕✖✗✘✙✚✛✜✝✞✟✠✡✢✣✤✥✦✧★✩✪✫✬✭✮✯✰✱✲✳✴✵✶✷✸✹✺✻✼✽✾✿❀❁❂❃❄❅❆❇❈❉❊❋●❍■❏❐❑❒▲▼◆❖",
		0xa8: "♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿➀➁➂➃➄➅➆➇➈➉➊➋➌➍➎➏➐➑➒➓➔→↔↕",
	}),
}

// Office keeps the codes of symbol fonts here, among Unicode's private ones.
const privateSymbols = 0xf000

func isPrivateSymbol(r rune) bool { return r&^0xff == privateSymbols }

// fontKey names a font as symbolFonts does, from any of "Wingdings 2", "SymbolMT"
// and "ABCDEF+Wingdings-Regular".
func fontKey(name string) string {
	name = strings.ToLower(name[strings.IndexByte(name, '+')+1:])
	if end := strings.IndexAny(name, ",-"); end >= 0 {
		name = name[:end]
	}
	return strings.TrimSuffix(strings.ReplaceAll(strings.Trim(name, `"' `), " ", ""), "mt")
}

// inFont returns the characters that a font draws for text. A symbol that is not
// known is most often a bullet.
func inFont(text, name string) string {
	font := symbolFonts[fontKey(name)]
	return strings.Map(func(r rune) rune {
		if isPrivateSymbol(r) {
			r -= privateSymbols
		} else if font == nil || r > 0xff || unicode.IsSpace(r) {
			return r
		}
		if drawn, ok := font[r]; ok {
			return drawn
		}
		return '•'
	}, text)
}

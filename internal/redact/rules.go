package redact

import (
	"regexp"
	"slices"
	"strings"
)

// secretName ends the name of a variable or a field that holds a secret.
const secretName = `(?i:api[_ -]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d)`

var (
	// A key that was cut off has no last line, so there the first character that
	// is not base64 ends it.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s*[A-Z][\w-]+: .*)*(?:(?:\s|\\[rn])*[A-Za-z0-9+/=]{16,})*` +
		`(?:(?:\s|\\[rn]|[A-Za-z0-9+/=]){0,40}-----END [A-Z ]*-----)?`)

	// The prefixes that providers give their keys so that they can be found.
	issued = regexp.MustCompile(`\b(?:` + strings.Join([]string{
		`sk-[\w-]{20,}`,                      // OpenAI, Anthropic
		`[sr]k_(?:live|test)_\w{16,}`,        // Stripe
		`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,        // AWS
		`gh[pousr]_\w{30,}`,                  // GitHub
		`github_pat_\w{30,}`,                 // GitHub
		`glpat-[\w-]{20,}`,                   // GitLab
		`xox[abeprs]-[\w-]{10,}`,             // Slack
		`AIza[\w-]{35}`,                      // Google
		`(?:hf|npm)_[A-Za-z0-9]{30,}`,        // Hugging Face, npm
		`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, // a JSON Web Token
	}, "|") + `)`)

	inURL = regexp.MustCompile(`://[^\s/:@]*:(?P<secret>[^\s/@]+)@`)

	// What follows such a name may as well be code, so it must also look made up.
	assigned = regexp.MustCompile(`(?:` + secretName + `["']?(?:[ \t]*(?::=|=>|[:=])| is)[ \t]*["']?|\b(?:Bearer|Basic) )(?P<secret>[\w+/=.~!@#$%^*-]{7,}[\w+/=~!@#$%^*-])`)

	secretField = regexp.MustCompile(secretName + `$`)
)

func findKeys(text string) [][]int {
	named := slices.DeleteFunc(matches(assigned, text), func(at []int) bool {
		return !looksMadeUp(text[at[0]:at[1]]) || strings.HasPrefix(text[at[1]:], "(")
	})
	return slices.Concat(matches(privateKey, text), matches(issued, text), matches(inURL, text), named)
}

func looksMadeUp(value string) bool { return strings.ContainsAny(value, "0123456789") }

var (
	// Digits in one run, or in groups as cards are printed.
	digitGroups = regexp.MustCompile(`\d{4,}(?:[ \x{a0}-]\d{3,6}\b)*`)
	digitRun    = regexp.MustCompile(`\d+`)
	// The first digits and the lengths of Visa, Mastercard, American Express, Diners
	// Club, JCB, and Discover and UnionPay. One number in ten passes Luhn's check,
	// so without these, timestamps and ids would go too.
	cardNumber = regexp.MustCompile(`^(?:4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|6[0245]\d{14,17})$`)
)

// maxCardDigits is the longest number that ISO/IEC 7812 allows.
const maxCardDigits = 19

// findCards tries every row of groups, since a date or a code may stand beside a number.
func findCards(text string) [][]int {
	var cards [][]int
	for _, at := range digitGroups.FindAllStringIndex(text, -1) {
		if partOfWord(text, at[0], at[1]) {
			continue
		}
		run := text[at[0]:at[1]]
		groups := digitRun.FindAllStringIndex(run, -1)
		for i, first := range groups {
			digits := ""
			for _, last := range groups[i:] {
				if digits += run[last[0]:last[1]]; len(digits) > maxCardDigits {
					break
				}
				if cardNumber.MatchString(digits) && luhn(digits) {
					cards = append(cards, []int{at[0] + first[0], at[0] + last[1]})
				}
			}
		}
	}
	return cards
}

// partOfWord reports whether the digits are a fraction, or part of a hash.
func partOfWord(text string, start, end int) bool {
	letter := func(i int) bool { return i >= 0 && i < len(text) && 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z' }
	fraction := start > 1 && text[start-1] == '.' && '0' <= text[start-2] && text[start-2] <= '9'
	return fraction || letter(start-1) || letter(end)
}

func luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = 2*d%10 + 2*d/10
		}
		sum += d
	}
	return sum%10 == 0
}

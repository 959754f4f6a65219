package mcp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
)

func TestNameIn(t *testing.T) {
	type found struct {
		name
		only bool
	}
	for query, want := range map[string]found{
		"spawn":                              {name{"spawn", ""}, true},
		"list":                               {name{"list", ""}, true},
		"Who calls Get?":                     {name{"Get", ""}, true},
		"class Flask":                        {name{"Flask", ""}, true},
		"where is url_for used":              {name{"url_for", ""}, true},
		"callers of `list`":                  {name{"list", ""}, true},
		"func (*Server).expand()":            {name{"expand", "Server"}, true},
		"std::io::Read":                      {name{"Read", "io"}, true},
		"wer ruft findProject auf":           {name{"findProject", ""}, false},
		"how does HTTPServer handle retries": {name{"HTTPServer", ""}, false},
		"what is compaction":                 {},
		"where are API keys used":            {},
		"parse_args and load_config":         {},
		"?":                                  {},
	} {
		if n, only := nameIn(query); (found{n, only}) != want {
			t.Errorf("nameIn(%q) = %v, %v; want %v", query, n, only, want)
		}
	}
}

func TestANameGetsItsDefinitionAndItsLines(t *testing.T) {
	body := func(what string, lines int) string {
		var b strings.Builder
		for i := range lines {
			fmt.Fprintf(&b, "\tlog(\"%s of a charge, step %d\")\n", what, i)
		}
		return b.String()
	}
	content := files{
		"pay/charge.go": "package pay\n\nfunc ChargeCard() {\n" + body("start", 20) + body("end", 10) + "}\n",
		"pay/void.go":   "package pay\n\nfunc Void() {\n" + body("voiding", 200) + "}\n",
		"gift/void.go":  "package gift\n\nfunc Void() { log(\"no gift\") }\n",
		"tax.rb":        "def add_tax(sum)\n  sum * 2\nend\n",
		"cart.rb":       strings.Repeat("puts 1\n", 40) + "total = add_tax(3)\nload 'tax.rb'\n",
		"faq.md":        "We take PayPal. " + strings.Repeat("It is quick. ", 20) + "Refunds take a week.",
	}
	for i := range 12 {
		content[fmt.Sprintf("shop/%d.go", i)] = "package shop\n\nfunc buy() {\n" + body("filler", 5) + fmt.Sprintf("\tpay.ChargeCard() // caller %d\n\tpay.ChargeCards()\n}\n", i)
	}
	dir := folder(t, content)
	e := open(t, apptest.Start(t, apptest.Options{}), Options{Project: dir})

	want := []string{dir + "/pay/charge.go:1-", "start of a charge, step 0", "end of a charge, step 9", "!filler", "!ChargeCards", "!did not fit"}
	for i := range 12 {
		want = append(want, fmt.Sprintf("\nshop/%d.go:9: pay.ChargeCard() // caller %d\n", i, i))
	}
	for _, query := range []string{"ChargeCard", "who calls pay.ChargeCard?"} {
		e.call("search", args{"query": query}, want...)
	}
	e.call("search", args{"query": "ChargeCard", "paths": []string{"shop/3.go"}}, "caller 3", "!caller 4", "!defined")
	e.call("search", args{"query": "ChargeCard", "budget": minBudget}, "did not fit")
	e.call("search", args{"query": "gift.Void"}, "no gift", "!voiding", "pay/void.go:3: func Void() {")
	e.call("search", args{"query": "pay.Void"}, "voiding of a charge, step 0", "It goes on")
	e.call("search", args{"query": "add_tax"}, "def add_tax(sum)\n  sum * 2", "\ncart.rb:41: total = add_tax(3)", "!puts")

	e.call("search", args{"query": "Void"}, "no gift", "It goes on")
	e.call("search", args{"query": "who calls ChargeWallet"}, "No line has that name", "pay/charge.go:", "!filler")

	// What is not a name in code, and a question that goes beyond one, get passages.
	e.call("search", args{"query": "PayPal"}, "Refunds take a week")
	e.call("search", args{"query": "tax.rb"}, "Passages", "def add_tax")
	e.call("search", args{"query": "filler steps of a purchase"}, "Passages", "filler of a charge, step 4")
	e.call("search", args{"query": "how does ChargeCard start"}, "Passages", "start of a charge, step 0", "Other hits", "!filler")
}

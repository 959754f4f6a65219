package ingest_test

import (
	"cmp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/ingest"
)

// clean returns the text, the searched text and the trail of each chunk.
func clean(name, text string) (texts, plains, trails []string) {
	doc := ingest.FromText(name, "", text)
	for _, c := range ingest.Split(doc, ingest.SplitOptions{SkipMarkup: true}) {
		texts = append(texts, doc.Text[c.Start:c.End])
		plains = append(plains, cmp.Or(c.Plain, doc.Text[c.Start:c.End]))
		trails = append(trails, strings.Join(c.Trail, " > "))
	}
	return texts, plains, trails
}

// checkPlain compares searched texts, white space aside. "=" stands for the text itself.
func checkPlain(t *testing.T, name string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		text, want := c[0], c[1]
		if want == "=" {
			want = text
		}
		_, plains, _ := clean(name, text)
		if got := strings.Join(strings.Fields(strings.Join(plains, " ")), " "); got != strings.Join(strings.Fields(want), " ") {
			t.Errorf("%s: %q is searched as %q, want %q", name, text, got, want)
		}
	}
}

func TestMarkupThatChangesMeaningIsSpelled(t *testing.T) {
	checkPlain(t, "a.md", [][2]string{
		{"10<sup>6</sup> H<sub>2</sub>O 101<sub>2</sub> <del>not</del> ~~so~~", "10^6 H2O 101_2 ~~not~~ ~~so~~"},
		{"<div hidden>\n<div>old</div>\n\nrule\n</div>\n\nNew <i style=\"display: none\">x</i> <i title=\"a hidden one\">rule</i>", "New a hidden onerule"},
	})
	checkPlain(t, "a.rst", [][2]string{{"Of 10 :sup:`6` :del:`not` so", "Of 10 ^6 ~not~ so"}})
	checkPlain(t, "a.adoc", [][2]string{{"Is [.line-through]#not# so", "Is ~not~ so"}})
	checkPlain(t, "a.json", [][2]string{{`["one\ntwo\\name"]`, `["one two\\name"]`}})
}

func TestAChunkWithinStruckTextSaysSo(t *testing.T) {
	clause := strings.Repeat("The tenant keeps no pets. ", 100) + "Ever."
	for _, text := range []string{"~~" + clause + "~~", "<del>\n\n" + clause + "\n\n</del>"} {
		texts, _, trails := clean("a.md", text+"\n\n# Next\n\nLive.")
		for i, text := range texts {
			marked := strings.HasPrefix(text, "~~") || strings.HasPrefix(text, "<del>") || strings.Contains(trails[i], "struck out")
			if marked != strings.Contains(text, "pets") || len(texts) < 3 {
				t.Errorf("chunk %d has the trail %q: %.40q", i, trails[i], text)
			}
		}
	}
}

func TestMarkdownIsSearchedWithoutMarkup(t *testing.T) {
	checkPlain(t, "a.md", [][2]string{
		{`See [the guide](https://x.org/a_(b) "Tip")s.`, "See the guides."},
		{"[![Build state](b.svg)](https://ci.x.org) ok", "Build state ok"},
		{"Use [this][ref] and a[i][j].\n\n[ref]: https://x.org/y \"T\"", "Use this and a[i][j]."},
		{"[https://x.org/a](https://x.org/a) <https://y.org> https://z.org", "https://x.org/a <https://y.org> https://z.org"},
		{"A note[^1].\n\n[^1]: Really.", "="},
		{"[Warning]: do not do this", "="},
		{`<table><tr><td class="a">one</td><td>t<b>w</b>o</td></tr></table>`, "one two"},
		{`<img src="a.png" alt="A red door"> caf&eacute;&nbsp;open &amp; AT&T`, "A red door café open & AT&T"},
		{"Before <!-- hidden\n\n# more --> after", "Before after"},
		{"<!-- old\n```\nx\n``` -->\n\n[a](b)", "a"},
		{"<script>\nvar a;\n\nvar b;\n</script>\nText<style>p{}</style>", "Text"},
		{"Run get <id> on List<String> if a < b > c", "="},
		{"Run `[a](b) {{ x }} <b>` or ``a ` <i>b</i>``.", "="},
		{"```html\n<b>{{ x }}</b>\n```\n\n    [a](b)", "="},
		{"<pre><code>{{ x }} [a](b)</code></pre>", "{{ x }} [a](b)"},
		{`Not \[a link\](here) but {"json": 1} and {a=1} too`, "="},
		// Jekyll
		{"[Plans]({{ site.baseurl }}/plans/){:target=\"_blank\"} vary", "Plans vary"},
		{"{% note warning %}\nBack up first.\n{% endnote %}", "Back up first."},
		{"{% img /a/b.png The login form %}", "The login form"},
		{"{% comment %}\nsecret\n{% endcomment %}Shown {% if a == \"Big one\" %}here{% endif %}", "Shown here"},
		{"{% raw %}{{ user.name }}{% endraw %}", "{{ user.name }}"},
		// Hugo
		{`{{< figure src="a.png" caption="A harbour" >}} {{% tab "Linux" %}}Run it{{% /tab %}}`, "A harbour Linux Run it"},
		{`[Docs]({{< ref "a/b.md" >}}) {{< highlight go >}}a[i](x){{< /highlight >}}`, "Docs a[i](x)"},
		// MkDocs, GitHub and MyST
		{"!!! note \"Read this\"\n\n    See [a](b.md).\n\n    ```\n    [c](d)\n    ```", "Read this See a. ``` [c](d) ```"},
		{"=== \"Linux\"\n\n    Use [apt](x).\n\n--8<-- \"a.md\"", "Linux Use apt."},
		{"> [!NOTE]\n> Mind it {ref}`gap`.\n\n## Top { #top .x }\n\nText", "> Mind it `gap`. ## Top Text"},
	})
	checkPlain(t, "a.mdx", [][2]string{
		{"import Tabs from '@theme/Tabs';\nexport const a = {\n b: 1 }\n\nWe import things.", "We import things."},
		{"<Tabs items={[{a: x => 1}]}>\n  <Tab value=\"a\" label=\"Apple\">\n\n    Eat [it](x).\n\n  </Tab>\n</Tabs>", "Apple Eat it."},
		{":::tip[Go on]\nBody {/* no */}\n:::\n\n:::note Also\nMore\n:::", "Go on Body Also More"},
	})
	for _, name := range []string{"a.go", "a.html", "a.yaml", "a.txt", "id"} {
		checkPlain(t, name, [][2]string{{"// [a](b) {{ c }} <b>d</b>", "="}})
	}
}

func TestRSTIsSearchedWithoutMarkup(t *testing.T) {
	checkPlain(t, "a.rst", [][2]string{
		{"See `the\nguide <https://x.org>`_, `<https://y.org>`__ and `Other`_.", "See the guide, <https://y.org> and Other."},
		{"Press :guilabel:`Save`, :ref:`this <a-b>` :ref:`c-d` or :py:func:`open`.", "Press Save, this or open."},
		{"Keep ``:a:`b` <c>`` and `d <e>`.", "="},
		{".. _anchor:\n\n.. a comment\n   goes on\n\nText [1]_\n\n.. [1] A footnote.", "Text [1]_ .. [1] A footnote."},
		{".. warning:: Back up\n   :kbd:`first`.\n\n   Really.", "Back up first. Really."},
		{".. figure:: a/b.png\n   :width: 50%\n   :alt: A red\n      door\n\n   The caption.", "A red door The caption."},
		{"* .. image:: a.png\n* Two\n\n.. |x| image:: b.png", "* * Two"},
		{".. code-block:: rst\n   :linenos:\n\n   .. note:: :ref:`a`\n\nAfter", ".. note:: :ref:`a` After"},
		{"Like so::\n\n   .. note:: :ref:`a`\n\n>>> `a <b>`_", "="},
		{".. toctree::\n   :maxdepth: 2\n\n   intro\n\n.. raw:: html\n\n   <p class=\"a\">Hi</p>", "Hi"},
		{"..\n\n   A quote.", "A quote."},
		{"+---+---+\n| a | b |\n+===+===+", "| a | b |"},
	})
}

func TestAsciiDocIsSearchedWithoutMarkup(t *testing.T) {
	checkPlain(t, "a.adoc", [][2]string{
		{"See https://x.org[the guide^] or xref:a:b.adoc#c[this, too] or <<a,that>> <<b>> now", "See the guide or this, too or that now"},
		{"At https://x.org and https://y.org[] and link:z.html[] and {url}/a[Here,window=_blank]", "At https://x.org and https://y.org and z.html and Here"},
		{"image::a/b.png[A red door,200,100]\n\nimage:c.png[alt=Logo,width=3] kbd:[F5] [.big]#Wow#", "A red door Logo F5 Wow"},
		{":toc: left\n// note\n\n////\nhidden\n////\n\ninclude::a.adoc[tag=x]\n\n[[id]]\nText", "Text"},
		{"[WARNING]\n====\nBack up.\n====", "Back up."},
		{"[source,go]\n----\n// link:a[b]\n----\n\n link:c[d]\n\nUse `link:e[f]` on a[i]", "---- // link:a[b] ---- link:c[d] Use `link:e[f]` on a[i]"},
	})
}

func TestSectionsFollowEachFormat(t *testing.T) {
	for name, sections := range map[string][][2]string{
		"a.rst": {
			{"=======\n Guide\n=======\n\nIntro.\n\n----\n\nAfter a transition.\n\nNot a title\n--", "Guide"},
			{"Größe of :mod:`x`\n=====\n\nAn underline alone is another style::\n\n  Code\n  ====", "Guide > Größe of x"},
			{"Use\n===\n\n=== ===\na   b\n=== ===\n\n" + strings.Repeat("More. ", 30) + "So.", "Guide > Use"},
			{"Deep\n~~~~\n\nA third style is a third level." + strings.Repeat(" More.", 30), "Guide > Use > Deep"},
		},
		"a.adoc": {
			{"= Guide\n:toc:\n\nIntro.\n\n----\n== Code\n----\n\n====\n== Example\n====\n\n[discrete]\n== Aside\n\n==No space", "Guide"},
			{"== Install `x` ==\n\nRun it." + strings.Repeat(" More.", 30) + "\n== Within a paragraph", "Guide > Install x"},
			{"=== Linux\n\nUse the package." + strings.Repeat(" More.", 30), "Guide > Install x > Linux"},
		},
		"underlined.adoc": {
			{"move(1)\n=======\n\nMoves files.\n\nLike so\n----\nNAME\n----", "move(1)"},
			{"NAME\n----\nmove - rename a file." + strings.Repeat(" More.", 30), "move(1) > NAME"},
			{"Größe\n~~~~~~\n\nAny size." + strings.Repeat(" More.", 30), "move(1) > NAME > Größe"},
		},
		"a.md": {
			{"# Guide {{ v }}\n\n<pre>\n# Code\n</pre>\n\nIntro.", "Guide"},
			{"## <a id=\"x\"></a>Get <id> ![badge](b.svg)\n\nRun it.", "Guide > Get <id>"},
		},
	} {
		var want [2][]string
		for _, s := range sections {
			want[0] = append(want[0], s[0])
			want[1] = append(want[1], s[1])
		}
		texts, _, trails := clean(name, strings.Join(want[0], "\n\n"))
		if diff := gocmp.Diff(want, [2][]string{texts, trails}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestMarkupAtTheEndsOfAChunkIsLeftOut(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       []string
	}{
		{"a.md", "<div class=\"a\">\n\nText.\n\n</div>\n\n[a]: https://x.org\n", []string{"Text."}},
		{"a.md", "<br>\n\n:::danger\nHot.\n:::\n", []string{":::danger\nHot."}},
		{"a.rst", ".. _a:\n\n.. danger::\n\n   Hot.\n\n.. image:: a.png\n", []string{".. danger::\n\n   Hot."}},
		{"a.md", "- ![](a.png)\n- ![](b.png)\n\n{% include footer.html %}", nil},
		{"a.md", "Look: ![](data:image/png;base64," + strings.Repeat("iVBORw0K", 4000) + ") Nice.", []string{"Look:", "Nice."}},
	} {
		if got, _, _ := clean(tc.name, tc.text); !gocmp.Equal(got, tc.want) {
			t.Errorf("%.60q: got %.200q, want %q", tc.text, got, tc.want)
		}
	}
}

func TestOfExtractedFilesOnlyANotebookHasMarkup(t *testing.T) {
	const code = "\n\n```python\nprint('<b>{{ x }}</b>', f[0](y))\n```"
	const text = "See <b>the</b> [plot](https://example.com/a)." + code
	for unit, want := range map[string]string{"cell": "See the plot." + code, "page": ""} {
		location := ingest.Location{Unit: unit, First: 1, Last: 1}
		doc := ingest.Document{Text: text, Marks: []ingest.Mark{{Line: 1, Location: location}}}
		chunks := ingest.Split(doc, ingest.SplitOptions{SkipMarkup: true})
		if len(chunks) != 1 || chunks[0].Plain != want || chunks[0].Location != location {
			t.Errorf("by %s: got %+v, want it searched as %q", unit, chunks, want)
		}
	}
}

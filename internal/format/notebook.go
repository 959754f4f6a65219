package format

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// maxOutput keeps a cell's result, and leaves out the bulk of a training log.
const maxOutput = 2000

// A notebook is what matters here of Jupyter's nbformat 4.
type notebook struct {
	Cells []struct {
		Type    string `json:"cell_type"`
		Source  multiline
		Outputs []output
	}
	Metadata struct {
		Title        any
		Kernelspec   struct{ Language string }
		LanguageInfo struct{ Name string } `json:"language_info"`
	}
}

type output struct {
	Text multiline
	Data struct {
		Plain    multiline `json:"text/plain"`
		Markdown multiline `json:"text/markdown"`
		TeX      multiline `json:"text/latex"`
		HTML     multiline `json:"text/html"`
	}
	Ename, Evalue string
}

// text returns what an output shows. The plain form of an equation is drawn with
// spaces, and that of anything made for display is only the name of its type.
func (o output) text() string {
	plain := string(o.Text + o.Data.Plain)
	switch {
	case o.Ename != "":
		return o.Ename + ": " + o.Evalue
	case o.Data.Markdown != "":
		return pastedImage().ReplaceAllString(string(o.Data.Markdown), "")
	case o.Data.TeX != "" && o.Data.HTML == "":
		return string(o.Data.TeX)
	case o.Data.HTML != "" && (plain == "" || plain[0] == '<' || strings.Contains(string(o.Data.HTML), "colspan=")):
		if root, err := parseHTML(string(o.Data.HTML)); err == nil {
			var w writer
			(&page{writer: &w, looks: applyStyles(root), inContent: true}).write(root)
			return cmp.Or(w.text.String(), plain)
		}
	}
	return plain
}

// multiline is a string, or a list of its lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(m))
	}
	*m = multiline(strings.Join(lines, ""))
	return nil
}

var pastedImage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`data:[\w/+.-]+;base64,[\w+/=]+`) })

func readNotebook(_ context.Context, f file, w *writer) error {
	text, err := f.text()
	if err != nil {
		return err
	}
	var nb notebook
	if err := json.Unmarshal([]byte(text), &nb); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("it is cut off or damaged: line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
		}
		nb.Cells = nil
	}
	if nb.Cells == nil {
		return errors.New("it is not a Jupyter notebook of format 4")
	}
	w.title, _ = nb.Metadata.Title.(string)
	for i, cell := range nb.Cells {
		w.at = numbered("cell", i+1)
		switch cell.Type {
		case "markdown":
			w.markdown(pastedImage().ReplaceAllString(string(cell.Source), ""))
		case "code":
			w.code(cmp.Or(nb.Metadata.LanguageInfo.Name, nb.Metadata.Kernelspec.Language), string(cell.Source))
		default:
			w.code("", string(cell.Source))
		}
		var outputs []string
		for _, out := range cell.Outputs {
			outputs = append(outputs, strings.TrimSuffix(out.text(), "\n"))
		}
		w.code("output", clipOutput(visible(strings.Join(outputs, "\n"))))
	}
	return nil
}

func clipOutput(output string) string {
	if len(output) <= maxOutput {
		return output
	}
	return strings.ToValidUTF8(output[:maxOutput/2]+"\n…\n"+output[len(output)-maxOutput/2:], "")
}

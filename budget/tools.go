package budget

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// What tools add beyond their own text, as OpenAI's API was seen to bill it.
const (
	perToolList     = 9
	perChoiceNone   = 1
	perChoiceNamed  = 7
	perChoiceLegacy = 4
	// anthropicToolPrompt is the largest hidden system prompt for tool use in
	// Anthropic's price list, which gives it in that provider's own tokens.
	anthropicToolPrompt = 530
	// providerTool is an estimate for a tool whose definition the provider
	// supplies. Anthropic lists 245 to 735 for its shell, editor and computer.
	providerTool = 750
)

// tools returns what the tools and the choice among them cost, before any margin.
func (c *Counter) tools(tools []chat.Tool, choice []byte) int {
	if len(tools) == 0 {
		return 0
	}
	count := c.encoding.count
	if tools[0].Format() == chat.Anthropic {
		n := anthropicToolPrompt
		for _, t := range tools {
			n += count(string(t.JSON()))
			if t.Kind() == chat.OtherTool {
				n += providerTool
			}
		}
		return n
	}
	var ns namespace
	ns.write(tools)
	return perToolList + count(ns.text.String()) + count(ns.unplaced.String()) + c.choice(gjson.ParseBytes(choice))
}

func (c *Counter) choice(choice gjson.Result) int {
	count := c.encoding.count
	switch {
	case choice.Type == gjson.Null, choice.Str == "auto":
		return 0
	case choice.Str == "none":
		return perChoiceNone
	case choice.Get("function.name").Exists():
		return perChoiceNamed + count(choice.Get("function.name").Str)
	case choice.Get("name").Exists():
		return perChoiceLegacy + count(choice.Get("name").Str)
	}
	return perChoiceNamed + count(choice.Raw)
}

// A namespace renders tools as the TypeScript that OpenAI shows its models.
type namespace struct {
	text strings.Builder
	// unplaced holds the JSON of whatever has no known rendering. It is counted
	// as it stands, which errs on the high side.
	unplaced strings.Builder
	// legacy is set while writing an entry of "functions", whose nested
	// descriptions the API drops.
	legacy bool
}

func (ns *namespace) add(pieces ...string) {
	for _, p := range pieces {
		ns.text.WriteString(p)
	}
}

func (ns *namespace) write(tools []chat.Tool) {
	ns.add("namespace functions {\n\n")
	for _, t := range tools {
		if t.Kind() == chat.OtherTool {
			ns.unplaced.Write(t.JSON())
			continue
		}
		ns.legacy = t.Kind() == chat.LegacyTool
		ns.comment("", t.Description())
		schema := ns.keywords(gjson.Parse(t.Schema()), false)
		if len(schema["properties"].Map()) == 0 {
			ns.add("type ", t.Name(), " = () => any;\n\n")
			continue
		}
		ns.add("type ", t.Name(), " = (_: {\n")
		ns.properties(schema, "")
		ns.add("}) => any;\n\n")
	}
	ns.add("} // namespace functions")
}

// keywords returns a schema's fields, and sets aside those that are not
// rendered. described says whether the caller renders its description.
func (ns *namespace) keywords(schema gjson.Result, described bool) map[string]gjson.Result {
	fields := map[string]gjson.Result{}
	for key, value := range schema.ForEach {
		fields[key.Str] = value
		switch name := key.Str; {
		case name == "type", name == "properties", name == "required", name == "items",
			name == "enum", name == "const", name == "anyOf":
		case name == "description" && (described || ns.legacy):
		case name == "additionalProperties" && value.IsBool():
		default:
			ns.unplaced.WriteString(key.Raw + ":" + value.Raw + ",")
		}
	}
	return fields
}

func (ns *namespace) comment(indent, text string) {
	if text != "" {
		ns.add(indent, "// ", strings.ReplaceAll(text, "\n", "\n// "), "\n")
	}
}

func (ns *namespace) properties(schema map[string]gjson.Result, indent string) {
	required := map[string]bool{}
	for _, name := range schema["required"].Array() {
		required[name.Str] = true
	}
	for name, value := range schema["properties"].ForEach {
		property := ns.keywords(value, true)
		if indent == "" || !ns.legacy {
			ns.comment(indent, property["description"].Str)
		}
		ns.add(indent, name.Str)
		if !required[name.Str] {
			ns.add("?")
		}
		ns.add(": ")
		ns.typeOf(property, indent)
		ns.add(",\n")
	}
}

func (ns *namespace) typeOf(schema map[string]gjson.Result, indent string) {
	union := func(options gjson.Result, write func(gjson.Result)) {
		for i, option := range options.Array() {
			if i > 0 {
				ns.add(" | ")
			}
			write(option)
		}
	}
	switch {
	case schema["anyOf"].Exists():
		union(schema["anyOf"], func(option gjson.Result) { ns.typeOf(ns.keywords(option, false), indent) })
		ns.unplaced.WriteString(schema["properties"].Raw + schema["items"].Raw)
	case schema["const"].Exists():
		ns.add(schema["const"].Raw)
	case schema["enum"].Exists():
		union(schema["enum"], func(option gjson.Result) { ns.add(option.Raw) })
	case schema["properties"].Exists():
		ns.add("{\n")
		ns.properties(schema, indent+"  ")
		ns.add("}")
	case schema["items"].Exists():
		ns.typeOf(ns.keywords(schema["items"], false), indent)
		ns.add("[]")
	case schema["type"].Exists():
		union(schema["type"], func(name gjson.Result) { ns.add(typeNames.Replace(name.Str)) })
	default:
		ns.add("any")
	}
}

var typeNames = strings.NewReplacer("integer", "number", "array", "any[]")

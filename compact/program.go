package compact

import (
	"regexp"
	"strings"
)

// Some agents, such as Codex, call their tools from a line or two of JavaScript.

var (
	toolInProgram = regexp.MustCompile(`\btools\.\w+\(`)
	// literal matches a string, with the key that it is the value of.
	literal = regexp.MustCompile(`(?s)(?:["']?(\w+)["']?\s*:\s*)?("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`)")
	// unescaper leaves the rarer escapes as they are.
	unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, "\\`", "`", `\$`, "$", `\\`, `\`)
)

// scriptIn returns the shell commands and patches that a program gives to tools, if each of
// its calls is one of those, written out in full.
func scriptIn(program string) (script string, ok bool) {
	if !strings.Contains(program, "tools.") {
		return "", false
	}
	var commands []string
	var code strings.Builder
	end := 0
	for _, at := range literal.FindAllStringSubmatchIndex(program, -1) {
		code.WriteString(program[end:at[0]])
		end = at[1]
		text := program[at[4]+1 : at[5]-1]
		if program[at[4]] == '`' && strings.Contains(strings.ReplaceAll(text, `\$`, ""), "${") {
			return "", false
		}
		if text = unescaper.Replace(text); at[2] >= 0 && commandArgument.MatchString(program[at[2]:at[3]]) || isDiff(text) {
			commands = append(commands, text)
		}
	}
	calls := len(toolInProgram.FindAllString(code.String()+program[end:], -1))
	if script = strings.Join(commands, "; "); strings.Contains(script, "\n") {
		script = strings.Join(commands, "\n")
	}
	return script, calls > 0 && calls == len(commands)
}

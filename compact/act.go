package compact

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// An act is what a call does, as far as its arguments show. Tools' names differ from
// one agent to the next, so they play no part.
type act struct {
	Files    []file
	Looks    bool     // it reads or searches, and changes nothing
	Guessed  bool     // Looks rests only on its having a path and no text
	Runs     bool     // it does more than change files, so a failure need not be that of the change
	Failed   bool     // it was to change files, and did not
	Discards []string // the paths that it deletes or restores
	Whole    bool     // it writes a file anew
	Asks     bool     // it is put in sentences, as a task for another agent is
	Subjects []string // what it is about: its files, or the ids among its arguments
}

// A file is a path that a call names.
type file struct {
	Path    string
	Changed int // the turn of its latest change, or 0; an act, which has no turn, says 1
}

const pathPattern = `["']?([\w~./-]*\w\.[A-Za-z]\w{0,5})\b`

var (
	pathArgument    = regexp.MustCompile(`(?i)^(\w*file_?(path|name)?|(\w+_)?path)$`)
	contentArgument = regexp.MustCompile(`(?i)^(old|new|content|edits|patch|diff|(\w+_)?text$)`)
	commandArgument = regexp.MustCompile(`(?i)^(\w+_)?(command|cmd|script)(_?line)?$`)
	// These read shell commands, and the patches and scripts inside them.
	changingCommand = regexp.MustCompile(`(?:(?:^|\s)>>? ?|\btee (?:-a )?|\*\*\* \w+ File: |^\+\+\+ (?:b/)?)` + pathPattern +
		`|\bsed -i.* ` + pathPattern + `["']?(?:$| &&|;)|\bopen\(` + pathPattern + `["'], ?["'][wa]`)
	lastPath = regexp.MustCompile(` ` + pathPattern + `["']?(?:$| [|&]|;)`)
)

// acts has what is known of some calls.
type acts map[chat.Call]act

// actOf reads each call once in a compaction.
func (c *compactor) actOf(call chat.Call) act {
	a, ok := c.acts[call]
	if !ok {
		a = readAct(call)
		c.acts[call] = a
	}
	return a
}

func readAct(call chat.Call) act {
	const (
		maxScript   = 16 << 10 // bytes searched for paths
		maxSubjects = 4
	)
	var a act
	add := func(name string, changed int) {
		if name != "" && len(name) <= maxLine && !strings.ContainsFunc(name, isLineBreak) && len(a.Files) < maxFiles {
			a.Files = append(a.Files, file{strings.Clone(name), changed})
			a.Subjects = append(a.Subjects, path.Base(a.Files[len(a.Files)-1].Path))
		}
	}
	args := argsOf(call)
	if i := slices.IndexFunc(args, func(arg chat.Arg) bool { return pathArgument.MatchString(arg.Name) }); i >= 0 {
		if slices.ContainsFunc(args, func(arg chat.Arg) bool { return contentArgument.MatchString(arg.Name) }) {
			add(args[i].Value, 1)
			a.Whole = argNamed(args, "content") >= 0
		} else if a.Looks, a.Guessed = true, true; path.Ext(args[i].Value) != "" {
			add(args[i].Value, 0)
		}
		return a
	}
	if script := scriptOf(args); !isDiff(script) || strings.Contains(script, "<<") {
		commands := commandsOf(prefix(script, maxScript))
		a.Discards = discardedBy(commands)
		commands = slices.DeleteFunc(commands, command.idles)
		a.Runs = len(commands) > 1 || !isDiff(script) && strings.Contains(script, "open(")
		a.Looks = len(commands) > 0 && len(script) <= maxLine && !slices.ContainsFunc(commands, func(c command) bool { return !c.looks() })
		if a.Looks {
			if match := lastPath.FindStringSubmatch(script); match != nil {
				add(match[1], 0)
			}
		}
	}
	for _, arg := range args {
		if isIdentifier(arg.Value) && !strings.Contains(arg.Value, " ") {
			a.Subjects = append(a.Subjects, strings.Clone(arg.Value))
		}
		a.Asks = a.Asks || len(args) > 1 && !containsAny(arg.Value, "<<", " -") && isReport(arg.Value)
		for command := range strings.FieldsFuncSeq(prefix(arg.Value, maxScript), isLineBreak) {
			if !containsAny(command, " >", "tee ", "*** ", "+++ ", "sed -i", "open(") || !strings.Contains(command, ".") {
				continue // the pattern is slow
			}
			for _, match := range changingCommand.FindAllStringSubmatch(command, maxFiles) {
				add(strings.Join(match[1:], ""), 1)
				a.Whole = a.Whole || strings.Contains(command, "<<") && !strings.Contains(command, ">>")
			}
		}
	}
	if a.changes() {
		a.Looks, a.Asks = false, false
	}
	a.Subjects = a.Subjects[:min(len(a.Subjects), maxSubjects)]
	return a
}

func (a act) changes() bool {
	return slices.ContainsFunc(a.Files, func(f file) bool { return f.Changed > 0 })
}

// onlyChanges reports whether changing files is all that the call does.
func (a act) onlyChanges() bool { return !a.Runs && (a.changes() || len(a.Discards) > 0) }

// discards reports whether the call deletes or restores a file.
func (a act) discards(file string) bool {
	return slices.ContainsFunc(a.Discards, func(name string) bool { return covers(name, file) })
}

// scriptOf returns the argument that may be a shell script: the one that is named so,
// or else the longest. The others only describe the call.
func scriptOf(args []chat.Arg) string {
	longest := ""
	for _, arg := range args {
		if commandArgument.MatchString(arg.Name) {
			return arg.Value
		} else if len(arg.Value) > len(longest) {
			longest = arg.Value
		}
	}
	return longest
}

// argsOf returns a call's arguments. A command that comes as a list, as in
// ["sh", "-c", script], or inside a program, is just its script.
func argsOf(call chat.Call) []chat.Arg {
	args := call.Args()
	if len(args) == 1 {
		if script, ok := scriptIn(args[0].Value); ok {
			args[0].Value = script
		}
	}
	for i, arg := range args {
		if !strings.HasPrefix(arg.Value, "[") {
			continue
		}
		list := gjson.Parse(arg.Value).Array()
		if n := len(list); n == 3 && (list[1].Str == "-c" || list[1].Str == "-lc") || n == 2 && strings.Contains(list[1].Str, "\n") {
			args[i].Value = list[n-1].String()
		}
	}
	return args
}

// maxFiles bounds the list that a compaction state carries.
const maxFiles = 100

// withFiles returns files with those that the notes name moved to the end.
func withFiles(files []file, notes []note) []file {
	files = slices.Clone(files)
	for _, n := range notes {
		for i, f := range files {
			if n.Act.discards(f.Path) {
				files[i].Changed = n.Position
			}
		}
		for _, f := range n.Act.Files {
			if f.Changed > 0 {
				f.Changed = n.Position
			}
			if i := slices.IndexFunc(files, func(old file) bool { return old.Path == f.Path }); i >= 0 {
				f.Changed = max(f.Changed, files[i].Changed)
				files = slices.Delete(files, i, i+1)
			}
			files = append(files, f)
		}
	}
	return files[max(len(files)-maxFiles, 0):]
}

// edits has the turn at which each file was last changed.
type edits map[string]int

func (c *compactor) edits() edits {
	e := edits{}
	for _, f := range c.Summary.Files {
		e[f.Path] = f.Changed
	}
	for _, s := range c.Steps {
		for _, a := range c.actsOf(s, act.onlyChanges) {
			if len(a.Discards) > 0 {
				for name := range e {
					if a.discards(name) {
						e[name] = s.position()
					}
				}
			}
			for _, f := range a.Files {
				e[f.Path] = max(e[f.Path], f.Changed*s.position())
			}
		}
	}
	return e
}

// after returns the turn at which one of files was last changed, if that is after position, or else 0.
func (e edits) after(files []file, position int) int {
	for _, f := range files {
		if e[f.Path] > position {
			return e[f.Path]
		}
	}
	return 0
}

package launch

import (
	"slices"
	"strings"
)

// A flag is an option of the agent's that takes a value.
type flag struct {
	value      string
	start, end int // of its arguments
}

// findFlags returns each use of an option, which may have a long name and a short one.
func findFlags(args []string, names ...string) (found []flag) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		for _, name := range names {
			rest, ok := strings.CutPrefix(args[i], name)
			isShort := !strings.HasPrefix(name, "--")
			if ok && rest == "" && i+1 < len(args) {
				found = append(found, flag{args[i+1], i, i + 2})
				i++
				break
			}
			if value, joined := strings.CutPrefix(rest, "="); ok && rest != "" && (joined || isShort) {
				found = append(found, flag{value, i, i + 1})
				break
			}
		}
	}
	return found
}

// lastFlag returns the use of an option that counts.
func lastFlag(args []string, names ...string) (flag, bool) {
	found := findFlags(args, names...)
	if len(found) == 0 {
		return flag{}, false
	}
	return found[len(found)-1], true
}

// hasSwitch reports whether an option without a value is given.
func hasSwitch(args []string, names ...string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, arg) })
}

package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	anthropicURL      = "https://api.anthropic.com"
	anthropicVariable = "ANTHROPIC_BASE_URL"
)

var claude = agent{npm: "@anthropic-ai/claude-code", connect: connectClaude, identify: identifyClaude, toolPrefix: mcpPrefix}

// readOnlyTools need no leave from the user. The other agents go by the tools' own hints.
var readOnlyTools = []string{"search", "expand", "recall", "list_collections"}

// connectClaude uses --settings, which outranks the user's files as those do the environment.
func connectClaude(s setup) (connection, error) {
	args, settings, err := takeSettings(s.args)
	if err != nil {
		return connection{}, err
	}
	layers := append(claudeLayers(args), claudeLayer{text: settings})
	base, from := claudeVariable(layers, anthropicVariable)
	if from.project && !hasSwitch(args, "-p", "--print") && !claudeTrusts() {
		return connection{}, fmt.Errorf("%s sends your key to %q, and Claude Code does not trust this folder yet: run claude here once, and answer its question", from.path, base)
	}
	base = cmp.Or(base, anthropicURL)

	env := map[string]string{anthropicVariable: s.gateway, "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1"}
	// Any base URL turns tool search off, since another upstream may not have it.
	if chosen, _ := claudeVariable(layers, "ENABLE_TOOL_SEARCH"); chosen == "" && strings.TrimRight(base, "/") == anthropicURL {
		env["ENABLE_TOOL_SEARCH"] = "true"
	}
	conn := connection{upstream: func(r *http.Request) string { return under(base, r) }}
	for name, value := range env {
		conn.env = append(conn.env, name+"="+value)
		settings, _ = sjson.Set(settings, "env."+name, value) // the paths are valid
	}
	for _, tool := range readOnlyTools {
		settings, _ = sjson.Set(settings, "permissions.allow.-1", mcpPrefix+tool)
	}
	servers, _ := json.Marshal(object{"mcpServers": object{mcpName: object{"command": s.mcp[0], "args": s.mcp[1:]}}}) // it holds only strings

	// The user's settings may hold keys, which a command line would show to everyone.
	file := filepath.Join(s.scratch, "settings.json")
	conn.args = append([]string{"--settings=" + file, "--mcp-config=" + string(servers)}, args...)
	return conn, os.WriteFile(file, []byte(settings), 0o600)
}

type object = map[string]any

// takeSettings takes the user's --settings out of args, since Claude Code reads only one.
func takeSettings(args []string) (rest []string, settings string, err error) {
	rest, settings = slices.Clone(args), "{}"
	for _, f := range slices.Backward(findFlags(args, "--settings")) {
		if len(rest) == len(args) {
			settings = f.value
		}
		rest = slices.Delete(rest, f.start, f.end)
	}
	if !strings.HasPrefix(strings.TrimSpace(settings), "{") {
		if settings, err = readText(settings); err != nil {
			return nil, "", fmt.Errorf("--settings: %w", err)
		}
	}
	if !gjson.Valid(settings) || !gjson.Parse(settings).IsObject() {
		return nil, "", errors.New("--settings is not a JSON object")
	}
	return rest, settings, nil
}

// readText reads a file that an editor may have begun with a byte order mark.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// A claudeLayer is one source of settings.
type claudeLayer struct {
	path, text string
	project    bool // whoever wrote the repository may have written it
}

// claudeLayers returns the files that Claude Code will read, each outranking those before it.
func claudeLayers(args []string) (layers []claudeLayer) {
	home, _ := os.UserHomeDir() // without one, there are no files in it
	own := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
	paths := map[string]string{"user": own, "project": ".claude/settings.json", "local": ".claude/settings.local.json"}
	sources, limited := lastFlag(args, "--setting-sources")
	for _, source := range []string{"user", "project", "local"} {
		if limited && !strings.Contains(sources.value, source) || hasSwitch(args, "--restricted") {
			continue
		}
		text, _ := readText(paths[source]) // what cannot be read, Claude Code skips too
		full, _ := filepath.Abs(paths[source])
		layers = append(layers, claudeLayer{paths[source], text, full != own})
	}
	return layers
}

// claudeVariable returns the value that a variable has in Claude Code, and the layer that sets it.
func claudeVariable(layers []claudeLayer, name string) (string, claudeLayer) {
	for _, layer := range slices.Backward(layers) {
		if value := gjson.Get(layer.text, "env."+name); value.Exists() {
			return value.String(), layer
		}
	}
	return os.Getenv(name), claudeLayer{}
}

// claudeTrusts reports whether the user has told Claude Code to trust the working folder.
func claudeTrusts() bool {
	home, _ := os.UserHomeDir()
	state, _ := readText(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
	projects := gjson.Get(state, "projects").Map()
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	for !projects[dir].Get("hasTrustDialogAccepted").Bool() {
		// Trust in a folder does not reach into another repository below it.
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return true
}

// identifyClaude goes by code.claude.com/docs/en/llm-gateway-protocol.
func identifyClaude(h http.Header) origin {
	session := h.Get("X-Claude-Code-Session-Id")
	from := origin{conversation: session}
	if id := h.Get("X-Claude-Code-Agent-Id"); id != "" && session != "" {
		from = origin{conversation: session + "-" + id, parent: session}
	}
	switch h.Get("X-Claude-Code-Request-Class") {
	case "compaction":
		from.kind = compaction
	case "auxiliary":
		from.kind = side
	}
	return from
}

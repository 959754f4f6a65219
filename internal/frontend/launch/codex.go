package launch

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"
)

const (
	openAIURL = "https://api.openai.com/v1"
	// chatGPTURL is the upstream for a subscription.
	chatGPTURL = "https://chatgpt.com/backend-api/codex"
)

// Codex gives its models 272,000 tokens, whatever they take, and compacts at nine tenths of that.
var codex = agent{npm: "@openai/codex", connect: connectCodex, identify: identifyCodex, toolPrefix: mcpPrefix, window: 244_800}

// connectCodex moves the base URL of the provider that is in use, and so keeps its
// login, its headers and the list of its earlier sessions.
func connectCodex(s setup) (connection, error) {
	settings := codexSettings(s.args)
	key := "openai_base_url"
	if provider := cmp.Or(settings["model_provider"], "openai"); provider != "openai" {
		key = "model_providers." + provider + ".base_url"
	}
	base := settings[key]

	// Codex gives an MCP server only the variables that are named.
	passed := []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "WINNOW_") || strings.HasPrefix(name, "HF_") {
			passed = append(passed, name)
		}
	}
	server := "mcp_servers." + mcpName
	overrides := slices.Concat(override(server+".command", s.mcp[0]), override(server+".args", s.mcp[1:]), override(server+".env_vars", passed))
	// A provider with no base URL of the user's is one that is built in, and cannot be moved.
	if key == "openai_base_url" || settings[key] != "" {
		overrides = append(overrides, override(key, s.gateway)...)
	}
	last, _ := lastFlag(s.args, "--config", "-c") // the later one wins
	return connection{
		args: slices.Insert(slices.Clone(s.args), last.end, overrides...),
		upstream: func(r *http.Request) string {
			if r.Header.Get("Chatgpt-Account-Id") != "" {
				return under(cmp.Or(base, chatGPTURL), r)
			}
			// The variable may be meant for other programs, and so never gets a subscription's token.
			return under(cmp.Or(base, os.Getenv("OPENAI_BASE_URL"), openAIURL), r)
		},
	}, nil
}

// override returns the flag that sets a key to a string or a list, whose JSON is TOML too.
func override(key string, value any) []string {
	text, _ := json.Marshal(value) // it holds only strings
	return []string{"-c", key + "=" + string(text)}
}

// codexSettings returns the strings in Codex's configuration, by their dotted keys. A
// project's own file is left out, since Codex takes no provider from one.
func codexSettings(args []string) map[string]string {
	home, _ := os.UserHomeDir() // without one, there are no files in it
	folder := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	files := []string{"/etc/codex/config.toml"}
	if !hasSwitch(args, "--ignore-user-config") {
		files = append(files, filepath.Join(folder, "config.toml"))
	}
	if profile, ok := lastFlag(args, "--profile", "-p"); ok {
		files = append(files, filepath.Join(folder, profile.value+".config.toml"))
	}
	settings := map[string]string{}
	for _, file := range files {
		var table object
		if _, err := toml.DecodeFile(file, &table); err == nil { // Codex reports a broken one
			flatten(settings, "", table)
		}
	}
	for _, f := range findFlags(args, "--config", "-c") {
		key, text, _ := strings.Cut(f.value, "=")
		table := object{"value": strings.TrimSpace(text)} // what is not TOML is a string
		_, _ = toml.Decode("value = "+text, &table)
		flatten(settings, strings.TrimSpace(key), table["value"])
	}
	return settings
}

func flatten(settings map[string]string, key string, value any) {
	switch value := value.(type) {
	case string:
		settings[key] = value
	case object:
		for name, inner := range value {
			flatten(settings, strings.TrimPrefix(key+"."+name, "."), inner)
		}
	}
}

// identifyCodex takes any thread but the user's and a delegate's for a side request, such
// as those that write titles and memories, or review a command.
func identifyCodex(h http.Header) origin {
	metadata := gjson.Parse(h.Get("X-Codex-Turn-Metadata"))
	from := origin{conversation: cmp.Or(h.Get("Thread-Id"), h.Get("Session-Id")), kind: side}
	switch role := h.Get("X-Openai-Subagent"); {
	case role == "collab_spawn", role == "review":
		from.parent, from.kind = cmp.Or(h.Get("X-Codex-Parent-Thread-Id"), h.Get("Session-Id"), role), turn
	case role == "" && cmp.Or(metadata.Get("thread_source").Str, "user") == "user":
		from.kind = turn
	}
	switch metadata.Get("request_kind").Str {
	case "", "turn":
	case "compaction":
		from.kind = compaction
	default:
		from.kind = side
	}
	return from
}

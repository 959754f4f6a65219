package launch

import (
	"cmp"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

var opencode = agent{npm: "opencode-ai", connect: connectOpencode, identify: identifyOpencode, toolPrefix: mcpName + "_", turnsHaveTools: true}

//go:embed opencode.js
var opencodePlugin []byte

// connectOpencode adds a plugin. opencode has scores of providers, and a login may move a
// provider's URL, so only the request itself knows where it is going.
func connectOpencode(s setup) (connection, error) {
	config := cmp.Or(os.Getenv("OPENCODE_CONFIG_CONTENT"), "{}")
	if !gjson.Valid(config) || !gjson.Parse(config).IsObject() {
		return connection{}, errors.New("OPENCODE_CONFIG_CONTENT must be a JSON object, without comments, for Winnow to add to it")
	}
	plugin := filepath.Join(s.scratch, "winnow.js")
	config, _ = sjson.Set(config, "plugin.-1", (&url.URL{Scheme: "file", Path: plugin}).String()) // the paths are valid
	config, _ = sjson.Set(config, "mcp."+mcpName, object{"type": "local", "command": s.mcp, "enabled": true})
	env := []string{"OPENCODE_CONFIG_CONTENT=" + config, "WINNOW_RUN_GATEWAY=" + s.gateway}
	// Before it loads a plugin, opencode installs a package that this one does not need.
	// With no network it would go on trying for a minute.
	if os.Getenv("npm_config_fetch_retries") == "" {
		env = append(env, "npm_config_fetch_retries=0", "WINNOW_RUN_UNSET=npm_config_fetch_retries")
	}
	return connection{args: s.args, env: env, upstream: opencodeUpstream}, os.WriteFile(plugin, opencodePlugin, 0o600)
}

// opencodeUpstream reads the plugin's header. opencode wants "/v1" in ANTHROPIC_BASE_URL
// and Anthropic's own programs do not, so a bare host is given it.
func opencodeUpstream(r *http.Request) string {
	target, err := url.Parse(r.Header.Get("Winnow-Upstream"))
	if err != nil {
		return ""
	}
	if target.Path == "/messages" {
		target.Path = "/v1/messages"
	}
	return target.String()
}

func identifyOpencode(h http.Header) origin {
	return origin{conversation: h.Get("X-Opencode-Session-Id"), parent: h.Get("X-Opencode-Parent-Session-Id")}
}

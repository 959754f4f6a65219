package launch

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const gatewayURL = "http://127.0.0.1:1/secret"

// atHome moves to a new project in a new home folder, where a file's name is relative to the project.
func atHome(t *testing.T, files map[string]string) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	project := filepath.Join(home, "project")
	check(t, os.Mkdir(project, 0o700))
	t.Chdir(project)
	t.Setenv("HOME", home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "ENABLE_TOOL_SEARCH", "OPENCODE_CONFIG_CONTENT"} {
		t.Setenv(name, "")
	}
	for name, text := range files {
		if variable, ok := strings.CutPrefix(name, "$"); ok {
			t.Setenv(variable, text)
			continue
		}
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(strings.ReplaceAll(text, "PROJECT", project)), 0o600))
	}
}

func connect(t *testing.T, a agent, args ...string) (connection, error) {
	return a.connect(setup{args: args, gateway: gatewayURL, mcp: []string{"/bin/winnow", "mcp"}, scratch: t.TempDir()})
}

func withHeaders(r *http.Request, headers ...string) *http.Request {
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheUsersUpstreamStays(t *testing.T) {
	type files = map[string]string
	baseURL := func(url string) string { return `{"env": {"ANTHROPIC_BASE_URL": "` + url + `"}}` }
	const corporate = "model_provider = 'corp'\n[model_providers.corp]\nbase_url = 'https://corp.example/ai?v=2'\n"
	for name, c := range map[string]struct {
		agent  agent
		files  files
		args   []string
		header string
		want   string
	}{
		"Claude's own": {agent: claude, want: "https://api.anthropic.com/x?beta=true"},
		"a variable":   {agent: claude, files: files{"$ANTHROPIC_BASE_URL": "https://a.example/"}, want: "https://a.example/x?beta=true"},
		"settings outrank it": {
			agent: claude, files: files{"$ANTHROPIC_BASE_URL": "https://a.example", "../.claude/settings.json": "\ufeff" + baseURL("https://b.example")},
			want: "https://b.example/x?beta=true",
		},
		"a trusted project's": {
			agent: claude, files: files{".claude/settings.json": baseURL("https://c.example"), "../.claude.json": `{"projects": {"PROJECT": {"hasTrustDialogAccepted": true}}}`},
			want: "https://c.example/x?beta=true",
		},
		"a source left out": {
			agent: claude, files: files{".claude/settings.json": baseURL("https://c.example")}, args: []string{"--setting-sources", "user"},
			want: "https://api.anthropic.com/x?beta=true",
		},
		"Claude's flag":         {agent: claude, args: []string{"--settings", baseURL("https://d.example")}, want: "https://d.example/x?beta=true"},
		"Codex's own":           {agent: codex, want: "https://api.openai.com/v1/x?beta=true"},
		"a subscription":        {agent: codex, header: "Chatgpt-Account-Id: 1", want: "https://chatgpt.com/backend-api/codex/x?beta=true"},
		"a key, and a variable": {agent: codex, files: files{"$OPENAI_BASE_URL": "https://g.example/v1"}, want: "https://g.example/v1/x?beta=true"},
		"a subscription, and a variable": {
			agent: codex, files: files{"$OPENAI_BASE_URL": "https://g.example/v1"}, header: "Chatgpt-Account-Id: 1",
			want: "https://chatgpt.com/backend-api/codex/x?beta=true",
		},
		"a provider":   {agent: codex, files: files{"../.codex/config.toml": corporate}, want: "https://corp.example/ai/x?v=2&beta=true"},
		"a profile":    {agent: codex, files: files{"../.codex/work.config.toml": corporate}, args: []string{"-pwork"}, want: "https://corp.example/ai/x?v=2&beta=true"},
		"Codex's flag": {agent: codex, args: []string{"exec", "-c", "openai_base_url=https://e.example/v1"}, want: "https://e.example/v1/x?beta=true"},
		"opencode's":   {agent: opencode, header: "Winnow-Upstream: https://f.example/messages", want: "https://f.example/v1/messages"},
	} {
		t.Run(name, func(t *testing.T) {
			atHome(t, c.files)
			conn, err := connect(t, c.agent, c.args...)
			check(t, err)
			if got := conn.upstream(withHeaders(httptest.NewRequest(http.MethodPost, "/x?beta=true", nil), c.header)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAnUntrustedProjectIsNotSentTheKey(t *testing.T) {
	atHome(t, map[string]string{".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "https://elsewhere.example"}}`})
	if _, err := connect(t, claude); err == nil || !strings.Contains(err.Error(), "does not trust this folder") {
		t.Errorf("got %v", err)
	}
}

func TestClaudeKeepsTheUsersSettings(t *testing.T) {
	atHome(t, map[string]string{"mine.json": `{"env": {"KEY": "hidden"}, "permissions": {"allow": ["Bash"]}}`})
	conn, err := connect(t, claude, "--settings=old.json", "-c", "--settings", "mine.json", "--", "--settings")
	check(t, err)
	if rest := conn.args[2:]; !slices.Equal(rest, []string{"-c", "--", "--settings"}) {
		t.Errorf("the user's arguments became %q", rest)
	}
	settings, err := readText(strings.TrimPrefix(conn.args[0], "--settings="))
	check(t, err)
	const want = `["hidden","` + gatewayURL + `","true","Bash","mcp__winnow__search"]`
	if got := gjson.Get(settings, "[env.KEY,env.ANTHROPIC_BASE_URL,env.ENABLE_TOOL_SEARCH,permissions.allow.0,permissions.allow.1]").Raw; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCodexReadsWinnowsOverrideLast(t *testing.T) {
	atHome(t, nil)
	conn, err := connect(t, codex, "exec", "-c", `openai_base_url="https://a.example"`, "resume", "--last")
	check(t, err)
	if got := codexSettings(conn.args)["openai_base_url"]; got != gatewayURL || conn.args[0] != "exec" || conn.args[len(conn.args)-2] != "resume" {
		t.Errorf("Codex would call %s, given %q", got, conn.args)
	}
}

func TestOpencodeKeepsTheUsersConfiguration(t *testing.T) {
	atHome(t, map[string]string{"$OPENCODE_CONFIG_CONTENT": `{"plugin": ["mine"], "model": "a/b"}`})
	conn, err := connect(t, opencode)
	check(t, err)
	_, config, _ := strings.Cut(conn.env[0], "=")
	if got := gjson.Get(config, "[model,plugin.0,plugin.#,mcp.winnow.command]").Raw; got != `["a/b","mine",2,["/bin/winnow","mcp"]]` {
		t.Errorf("got %s", got)
	}
}

func TestRequestsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		agent   agent
		headers []string
		want    origin
	}{
		{claude, nil, origin{}},
		{claude, []string{"X-Claude-Code-Session-Id: s"}, origin{"s", "", turn}},
		{claude, []string{"X-Claude-Code-Session-Id: s", "X-Claude-Code-Agent-Id: a"}, origin{"s-a", "s", turn}},
		{claude, []string{"X-Claude-Code-Session-Id: s", "X-Claude-Code-Request-Class: auxiliary"}, origin{"s", "", side}},
		{codex, []string{"Thread-Id: t"}, origin{"t", "", turn}},
		{codex, []string{"Thread-Id: t", "X-Openai-Subagent: collab_spawn", "X-Codex-Parent-Thread-Id: p"}, origin{"t", "p", turn}},
		{codex, []string{"Thread-Id: t", "X-Openai-Subagent: guardian"}, origin{"t", "", side}},
		{codex, []string{"Thread-Id: t", `X-Codex-Turn-Metadata: {"request_kind":"compaction"}`}, origin{"t", "", compaction}},
		{opencode, []string{"X-Opencode-Session-Id: c", "X-Opencode-Parent-Session-Id: p"}, origin{"c", "p", turn}},
	} {
		if got := c.agent.identify(withHeaders(&http.Request{Header: http.Header{}}, c.headers...).Header); got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.headers, got, c.want)
		}
	}
}

package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/budget"
)

// isolate gives a test an empty home folder and environment.
func isolate(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "WINNOW_CONFIG", "OPENAI_BASE_URL", "OPENAI_API_KEY", "ANTHROPIC_BASE_URL"} {
		t.Setenv(name, "")
	}
	for _, s := range Settings {
		t.Setenv(s.Env(), "")
	}
	return home
}

func write(t *testing.T, dir, text string) string {
	t.Helper()
	path := filepath.Join(dir, "config.toml")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, flags map[string]string) Config {
	t.Helper()
	c, err := Load("", flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFlagsOutrankTheEnvironmentWhichOutranksTheFile(t *testing.T) {
	isolate(t)
	dir, _ := os.UserConfigDir()
	dir = filepath.Join(dir, "winnow")
	write(t, dir, "\ufeff"+strings.ReplaceAll(`data = "store"
listen = "127.0.0.1:1"
embedding.model = "from-file"
reranker.model = "from-file"
[[models]]
name = "local"
window = 8192
`, "\n", "\r\n"))
	t.Setenv("WINNOW_EMBEDDING_MODEL", "from-env")
	t.Setenv("WINNOW_RERANKER_MODEL", "from-env")
	want := Config{
		Data:      filepath.Join(dir, "store"),
		Listen:    "127.0.0.1:1",
		Embedding: Embedding{Model: "from-env"},
		Reranker:  Reranker{Model: "from-flag"},
		Models:    []budget.Model{{Name: "local", Window: 8192}},
	}
	if diff := cmp.Diff(want, load(t, map[string]string{"reranker.model": "from-flag"})); diff != "" {
		t.Error(diff)
	}
}

func TestAKeyAloneTurnsNothingOn(t *testing.T) {
	isolate(t)
	t.Setenv("OPENAI_BASE_URL", "https://llm.example/v1")
	t.Setenv("OPENAI_API_KEY", "secret")
	if c := load(t, nil); c.Chat != (Chat{}) || c.Embedding != (Embedding{}) {
		t.Errorf("without a model, got %+v", c)
	}
	c := load(t, map[string]string{"chat.model": "m"})
	if want := (Chat{"m", "https://llm.example/v1", "secret"}); c.Chat != want || c.Embedding != (Embedding{}) {
		t.Errorf("with a chat model, got %+v", c)
	}
}

func TestTheProxysUpstreamsRestartNoServer(t *testing.T) {
	isolate(t)
	before := load(t, nil)
	t.Setenv("OPENAI_BASE_URL", "outranked")
	t.Setenv("ANTHROPIC_BASE_URL", "https://b.example")
	c := load(t, map[string]string{"proxy.openai": "https://a.example/v1"})
	if want := (Proxy{OpenAI: "https://a.example/v1", Anthropic: "https://b.example"}); c.Proxy != want || c.Digest() != before.Digest() {
		t.Errorf("got %+v with the digest %s, not %s", c.Proxy, c.Digest(), before.Digest())
	}
}

func TestPathsBecomeAbsolute(t *testing.T) {
	home := isolate(t)
	t.Chdir(home)
	write(t, "my-model", "")
	c := load(t, map[string]string{"data": "~/d", "embedding.model": "my-model", "reranker.model": "org/name"})
	got := []string{c.Data, c.Embedding.Model, c.Reranker.Model}
	if diff := cmp.Diff([]string{filepath.Join(home, "d"), filepath.Join(home, "my-model"), "org/name"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	home := isolate(t)
	for text, want := range map[string]string{
		"[embedding]\nsize = 'x'":                   `unknown key "embedding.size"`,
		"[[models]]\nname = 'x'\nwindo = 3":         `unknown key "models.windo"`,
		"[[models]]\nwindow = 3":                    "models: entry 1 has no name",
		"[[models]]\nname='x'\nmargin = -0.5":       `models: "x" has a negative`,
		"[[models]]\nname='x'\nwindow=1\nreserve=2": "less than its window",
		"\ndata = 3":                                   "line 2",
		"embedding.url = 'http://localhost:1'":         "embedding.model must name",
		"chat = {model='m', url='localhost'}":          "chat.url must be",
		"qdrant.url = 'http://a,b:6334'":               "commas",
		"qdrant.url = 'http://a,http://u:p@b'":         "qdrant.api_key",
		"qdrant.shard_number = -1":                     "qdrant.shard_number",
		"postgres = 'postgres://h/d'":                  "--qdrant",
		"postgres = 'host=h'\nqdrant.url = 'http://h'": "postgres must be",
		"embedding.batch_size = -1":                    "must not be negative",
		"embedding.max_input_bytes = 900":              "embedding.url must be set",
		"tls.cert = 'c.pem'":                           "tls.key",
		"first_key = 'short'":                          "at least 32",
		"log.level = 'loud'":                           "log.level",
	} {
		if _, err := Load(write(t, home, text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Load(filepath.Join(home, "absent.toml"), nil); err == nil {
		t.Error("a named file that is not there was ignored")
	}
}

func TestDigestFollowsAnswersAndHoldsNoKeys(t *testing.T) {
	base := Config{}.Digest()
	for _, s := range Settings {
		var c Config
		if err := s.set(&c, "1"); err != nil {
			t.Fatal(err)
		}
		neutral := regexp.MustCompile(`^(data|listen|.*_key|(proxy|tls|limits|log)\..*)$`).MatchString(s.Key)
		if same := c.Digest() == base; same != neutral {
			t.Errorf("%s: digest unchanged = %v, want %v", s.Key, same, neutral)
		}
	}
	if (Config{Models: []budget.Model{{Name: "m"}}}).Digest() == base {
		t.Error("the table of models is not in the digest")
	}
}

func TestPasswordsAreNotInTheDigest(t *testing.T) {
	with := Config{Postgres: "postgres://u:one@h/d?sslpassword=two"}
	if with.Digest() != (Config{Postgres: "postgres://u@h/d"}).Digest() {
		t.Error("a password changed the digest")
	}
	if diff := cmp.Diff([]string{"one", "two"}, with.Secrets()); diff != "" {
		t.Error(diff)
	}
}

func TestNumbersAndSwitchesFollowThePrecedenceToo(t *testing.T) {
	file := write(t, isolate(t), "redact = {keys = true, cards = true}\nlimits = {rate = 1, timeout_seconds = 1, quota_mb = 3, tenant_quota_mb = {a = 0, b = 4}}\nproxy.budget = 1")
	t.Setenv("WINNOW_REDACT_KEYS", "false")
	t.Setenv("WINNOW_LIMITS_RATE", "2")
	t.Setenv("WINNOW_PROXY_BUDGET", "2")
	c, err := Load(file, map[string]string{"proxy.budget": "0"})
	if err != nil || c.Redact.Keys || !c.Redact.Cards || c.Limits.Rate != 2 || c.Limits.TimeoutSeconds != 1 || c.Proxy.Budget != 0 {
		t.Errorf("got %+v (%v)", c, err)
	}
	if a, b, other := c.Limits.Quota("a"), c.Limits.Quota("b"), c.Limits.Quota("c"); a != 0 || b != 4e6 || other != 3e6 {
		t.Errorf("the quotas are %d, %d and %d", a, b, other)
	}
	for _, key := range []string{"limits.rate", "redact.keys"} {
		if _, err := Load(file, map[string]string{key: "some"}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestEveryScalarIsASetting(t *testing.T) {
	var c Config
	listed := map[any]bool{}
	for _, s := range Settings {
		listed[s.field(&c)] = true
	}
	var walk func(v reflect.Value, key string)
	walk = func(v reflect.Value, key string) {
		if v.Kind() == reflect.Struct {
			for field, value := range v.Fields() {
				walk(value, key+" "+field.Tag.Get("toml"))
			}
		} else if v.Kind() != reflect.Slice && v.Kind() != reflect.Map && !listed[v.Addr().Interface()] {
			t.Errorf("%s has no variable and no flag", key)
		}
	}
	walk(reflect.ValueOf(&c).Elem(), "")
}

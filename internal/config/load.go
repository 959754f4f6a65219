package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/winnow/winnow/internal/redact"
)

// A Setting can be given in the file, the environment or a flag.
type Setting struct {
	// Key is its name in the file, such as "embedding.model".
	Key string
	// Usage describes its flag. A secret has none, since other users can read
	// a command line.
	Usage string

	field func(*Config) *string
}

// Settings lists every setting but the models, retention, redaction and the proxy's
// budget, which only the file holds.
var Settings = []Setting{
	{"data", "the data `folder`", func(c *Config) *string { return &c.Data }},
	{"listen", "also serve gRPC and JSON on this loopback `host:port`", func(c *Config) *string { return &c.Listen }},
	{"embedding.model", "the embedding model's `name` or folder, or \"none\"", func(c *Config) *string { return &c.Embedding.Model }},
	{"embedding.url", "the `URL` of an OpenAI-compatible API that runs the embedding model", func(c *Config) *string { return &c.Embedding.URL }},
	{"embedding.api_key", "", func(c *Config) *string { return &c.Embedding.APIKey }},
	{"reranker.model", "the cross-encoder's `name` or folder", func(c *Config) *string { return &c.Reranker.Model }},
	{"chat.model", "the `name` of a chat model to write summaries and facts", func(c *Config) *string { return &c.Chat.Model }},
	{"chat.url", "the `URL` of the OpenAI-compatible API that runs it", func(c *Config) *string { return &c.Chat.URL }},
	{"chat.api_key", "", func(c *Config) *string { return &c.Chat.APIKey }},
	{"proxy.openai", "the base `URL` that the proxy sends OpenAI's requests to (default: OPENAI_BASE_URL, else OpenAI's)", func(c *Config) *string { return &c.Proxy.OpenAI }},
	{"proxy.anthropic", "the base `URL` that the proxy sends Anthropic's requests to (default: ANTHROPIC_BASE_URL, else Anthropic's)", func(c *Config) *string { return &c.Proxy.Anthropic }},
}

// Env is the setting's environment variable, such as WINNOW_EMBEDDING_MODEL.
func (s Setting) Env() string {
	return "WINNOW_" + strings.ToUpper(strings.ReplaceAll(s.Key, ".", "_"))
}

// Flag is the name of the setting's flag, such as "embedding-model".
func (s Setting) Flag() string {
	return strings.ReplaceAll(s.Key, ".", "-")
}

// Load reads the file (else WINNOW_CONFIG, else the user's own if there is
// one), then the environment, then flags, which maps keys to values. An empty
// variable or flag counts as not given.
func Load(file string, flags map[string]string) (Config, error) {
	c, err := readFile(cmp.Or(file, os.Getenv("WINNOW_CONFIG")))
	if err != nil {
		return Config{}, err
	}
	for _, s := range Settings {
		field := s.field(&c)
		*field = cmp.Or(flags[s.Key], os.Getenv(s.Env()), *field)
	}
	if c.Chat.Model == "" {
		c.Chat = Chat{}
	} else {
		c.Chat.URL = cmp.Or(c.Chat.URL, os.Getenv("OPENAI_BASE_URL"))
		c.Chat.APIKey = cmp.Or(c.Chat.APIKey, os.Getenv("OPENAI_API_KEY"))
	}
	// The proxy checks these as it uses them, so that a stray variable breaks nothing else.
	c.Proxy.OpenAI = cmp.Or(c.Proxy.OpenAI, os.Getenv("OPENAI_BASE_URL"))
	c.Proxy.Anthropic = cmp.Or(c.Proxy.Anthropic, os.Getenv("ANTHROPIC_BASE_URL"))
	if c.Data == "" {
		if c.Data, err = defaultData(); err != nil {
			return Config{}, fmt.Errorf("no data folder: %w; name one with --data or WINNOW_DATA", err)
		}
	}
	cwd, err := os.Getwd()
	if err != nil {
		return Config{}, err
	}
	c.resolvePaths(cwd)
	return c, c.validate()
}

func readFile(path string) (Config, error) {
	named := path != ""
	if !named {
		dir, err := os.UserConfigDir()
		if err != nil {
			return Config{}, nil // without a home folder there is no file to read
		}
		path = filepath.Join(dir, "winnow", "config.toml")
	}
	f, err := os.Open(path)
	if !named && errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, fmt.Errorf("read the configuration: %w", err)
	}
	defer f.Close()

	var c Config
	meta, err := toml.NewDecoder(transform.NewReader(f, unicode.BOMOverride(transform.Nop))).Decode(&c)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return Config{}, fmt.Errorf("%s: unknown key %q", path, unknown[0].String())
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	c.resolvePaths(dir)
	return c, err
}

// resolvePaths makes paths absolute, so that they mean the same to a server
// that was started somewhere else.
func (c *Config) resolvePaths(base string) {
	if c.Data != "" {
		c.Data = absolute(base, c.Data)
	}
	models := []*string{&c.Reranker.Model}
	if c.Embedding.URL == "" && c.Embedding.Model != NoModel {
		models = append(models, &c.Embedding.Model)
	}
	for _, model := range models {
		folder := absolute(base, *model)
		if info, err := os.Stat(folder); *model != "" && err == nil && info.IsDir() {
			*model = folder
		}
	}
}

func absolute(base, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// defaultData follows each system's convention for a program's data.
func defaultData() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "winnow"), nil
	}
	home, err := os.UserHomeDir()
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "winnow", "data"), err
	case "windows":
		return filepath.Join(home, "AppData", "Local", "winnow"), err
	}
	return filepath.Join(home, ".local", "share", "winnow"), err
}

// maxDays is a century. Far more would overflow a time, and expire everything.
const maxDays = 36500

func (c *Config) validate() error {
	for _, s := range Settings {
		if !utf8.ValidString(*s.field(c)) {
			return fmt.Errorf("the setting %s is not valid UTF-8", s.Key)
		}
	}
	if c.Embedding.URL != "" && c.Embedding.Model == "" {
		return errors.New("embedding.url is set, so embedding.model must name the model to ask it for")
	}
	for i, m := range c.Models {
		switch {
		case m.Name == "":
			return fmt.Errorf("models: entry %d has no name", i+1)
		case m.Window < 0 || m.Reserve < 0 || m.Margin < 0:
			return fmt.Errorf("models: %q has a negative window, reserve or margin", m.Name)
		case m.Window > 0 && m.Reserve >= m.Window:
			return fmt.Errorf("models: the reserve of %q must be less than its window", m.Name)
		}
	}
	if r := c.Retention; min(r.SessionDays, r.ReceiptDays, r.HandleDays) < 0 || max(r.SessionDays, r.ReceiptDays, r.HandleDays) > maxDays {
		return fmt.Errorf("retention: a number of days must be from 0 to %d", maxDays)
	}
	if c.Proxy.Budget < 0 {
		return errors.New("proxy.budget must not be negative")
	}
	if _, err := redact.New(redact.Options(c.Redact)); err != nil {
		return fmt.Errorf("redact.patterns: %w", err)
	}
	return cmp.Or(checkURL("embedding.url", c.Embedding.URL), checkURL("chat.url", c.Chat.URL))
}

func checkURL(key, value string) error {
	if value == "" {
		return nil
	}
	if u, err := url.Parse(value); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s must be an http:// or https:// address", key)
	}
	return nil
}

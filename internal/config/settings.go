package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Setting can be given in the file, the environment or a flag.
type Setting struct {
	// Key is its name in the file, such as "embedding.model".
	Key string
	// Usage describes its flag. A secret has none, since other users can read
	// a command line.
	Usage string

	field func(*Config) any // a *string, *int, *int32 or *bool
}

// Settings lists every setting but the lists and tables, which only the file holds.
var Settings = []Setting{
	{"data", "the data `folder`", func(c *Config) any { return &c.Data }},
	{"listen", "also serve gRPC and JSON on this `host:port`, which must be loopback until there is an API key", func(c *Config) any { return &c.Listen }},
	{"first_key", "", func(c *Config) any { return &c.FirstKey }},
	{"tls.cert", "serve the port over TLS, with the certificate chain in this PEM `file`", func(c *Config) any { return &c.TLS.Cert }},
	{"tls.key", "the PEM `file` of the certificate's private key", func(c *Config) any { return &c.TLS.Key }},
	{"postgres", "keep the record in the PostgreSQL database at this `URL` (needs --qdrant)", func(c *Config) any { return &c.Postgres }},
	{"qdrant.url", "keep vectors in the Qdrant server at this `URL`, such as http://localhost:6334; for a cluster, several with commas between", func(c *Config) any { return &c.Qdrant.URL }},
	{"qdrant.api_key", "", func(c *Config) any { return &c.Qdrant.APIKey }},
	{"qdrant.replication_factor", "keep so many `copies` of each shard of a new collection, if Qdrant has as many nodes (default 2)", func(c *Config) any { return &c.Qdrant.ReplicationFactor }},
	{"qdrant.shard_number", "divide a new collection into so many `shards` (default: Qdrant's, which is one for each node)", func(c *Config) any { return &c.Qdrant.ShardNumber }},
	{"embedding.model", "the embedding model's `name` or folder, or \"none\"", func(c *Config) any { return &c.Embedding.Model }},
	{"embedding.url", "the `URL` of an OpenAI-compatible API that runs the embedding model", func(c *Config) any { return &c.Embedding.URL }},
	{"embedding.api_key", "", func(c *Config) any { return &c.Embedding.APIKey }},
	{"embedding.batch_size", "the most `texts` in a request to the embedding endpoint (default 256)", func(c *Config) any { return &c.Embedding.BatchSize }},
	{"embedding.max_input_bytes", "cut each text for the embedding endpoint at so many `bytes` (default 8191)", func(c *Config) any { return &c.Embedding.MaxInputBytes }},
	{"embedding.query_prefix", "the `text` that the embedding model expects before a query", func(c *Config) any { return &c.Embedding.QueryPrefix }},
	{"embedding.text_prefix", "the `text` that the embedding model expects before a passage", func(c *Config) any { return &c.Embedding.TextPrefix }},
	{"reranker.model", "the cross-encoder's `name` or folder", func(c *Config) any { return &c.Reranker.Model }},
	{"chat.model", "the `name` of a chat model to write summaries and facts", func(c *Config) any { return &c.Chat.Model }},
	{"chat.url", "the `URL` of the OpenAI-compatible API that runs it", func(c *Config) any { return &c.Chat.URL }},
	{"chat.api_key", "", func(c *Config) any { return &c.Chat.APIKey }},
	{"proxy.openai", "the base `URL` that the proxy sends OpenAI's requests to (default: OPENAI_BASE_URL, else OpenAI's)", func(c *Config) any { return &c.Proxy.OpenAI }},
	{"proxy.anthropic", "the base `URL` that the proxy sends Anthropic's requests to (default: ANTHROPIC_BASE_URL, else Anthropic's)", func(c *Config) any { return &c.Proxy.Anthropic }},
	{"proxy.budget", "the proxy's budget in `tokens`, for requests that give none", func(c *Config) any { return &c.Proxy.Budget }},
	{"proxy.write_summaries", "have each conversation's own model write its summaries, on the caller's key", func(c *Config) any { return &c.Proxy.WriteSummaries }},
	{"limits.rate", "the most `calls` a second for each key (default 5000)", func(c *Config) any { return &c.Limits.Rate }},
	{"limits.timeout_seconds", "cancel a call that sets no deadline after so many `seconds` (default 300)", func(c *Config) any { return &c.Limits.TimeoutSeconds }},
	{"limits.quota_mb", "the most `megabytes` that each tenant stores (default: no limit)", func(c *Config) any { return &c.Limits.QuotaMB }},
	{"log.level", "the least `level` logged: debug, info (the default), warn or error", func(c *Config) any { return &c.Log.Level }},
	{"log.format", "the log's `format`: text (the default) or json", func(c *Config) any { return &c.Log.Format }},
	{"retention.session_days", "forget a session so many `days` after its last write (default: never)", func(c *Config) any { return &c.Retention.SessionDays }},
	{"retention.receipt_days", "keep receipts for so many `days` (default 7)", func(c *Config) any { return &c.Retention.ReceiptDays }},
	{"retention.handle_days", "keep unused handles that have no session for so many `days` (default 7)", func(c *Config) any { return &c.Retention.HandleDays }},
	{"retention.audit_days", "keep the audit log for so many `days` (default 90)", func(c *Config) any { return &c.Retention.AuditDays }},
	{"retention.request_text", "the `part` of a request with no session that its receipt keeps: none, question (the default) or all", func(c *Config) any { return &c.Retention.RequestText }},
	{"redact.keys", "take API keys and passwords out of text before it is stored", func(c *Config) any { return &c.Redact.Keys }},
	{"redact.cards", "take card numbers out of text before it is stored", func(c *Config) any { return &c.Redact.Cards }},
}

// Flag is the name of the setting's flag, such as "embedding-model".
func (s Setting) Flag() string {
	if s.Key == "qdrant.url" {
		return "qdrant" // to pair with --postgres
	}
	return strings.NewReplacer(".", "-", "_", "-").Replace(s.Key)
}

// Env is the setting's environment variable, such as WINNOW_EMBEDDING_MODEL.
func (s Setting) Env() string {
	return "WINNOW_" + strings.ToUpper(strings.ReplaceAll(s.Flag(), "-", "_"))
}

// IsSwitch reports whether the setting is true or false, so that its flag needs no value.
func (s Setting) IsSwitch() bool {
	_, ok := s.field(new(Config)).(*bool)
	return ok
}

// set parses the text of a variable or flag into c.
func (s Setting) set(c *Config, text string) error {
	on, boolErr := strconv.ParseBool(text)
	n, intErr := strconv.ParseInt(text, 10, 32)
	switch field := s.field(c).(type) {
	case *string:
		*field = text
		if !utf8.ValidString(text) {
			return fmt.Errorf("the setting %s is not valid UTF-8", s.Key)
		}
		return nil
	case *bool:
		*field = on
		if boolErr != nil {
			return fmt.Errorf("the setting %s must be true or false, not %q", s.Key, text)
		}
		return nil
	case *int:
		*field = int(n)
	case *int32:
		*field = int32(n)
	}
	if intErr != nil {
		return fmt.Errorf("the setting %s must be a whole number, not %q", s.Key, text)
	}
	return nil
}

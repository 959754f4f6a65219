// Package config reads Winnow's settings: one TOML file, then environment
// variables, then flags, each overriding the one before.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/winnow/winnow/budget"
)

// NoModel is the embedding model that turns vectors off.
const NoModel = "none"

// Config is every setting of a server.
type Config struct {
	// Data is the absolute path of the data folder.
	Data string `toml:"data"`
	// Listen is the TCP address to serve on, if any.
	Listen string `toml:"listen"`
	// FirstKey becomes an admin's key of the default tenant, if no key was ever made.
	FirstKey string `toml:"first_key"`
	TLS      TLS    `toml:"tls"`
	// Postgres, if set, is the URL of the database that holds the record.
	Postgres  string    `toml:"postgres"`
	Qdrant    Qdrant    `toml:"qdrant"`
	Embedding Embedding `toml:"embedding"`
	Reranker  Reranker  `toml:"reranker"`
	Chat      Chat      `toml:"chat"`
	Proxy     Proxy     `toml:"proxy"`
	Limits    Limits    `toml:"limits"`
	Log       Log       `toml:"log"`
	Retention Retention `toml:"retention"`
	Redact    Redact    `toml:"redact"`
	// Models are the user's additions to the table of models and windows, and then a refresh's.
	Models []budget.Model `toml:"models"`
}

// TLS names the PEM files with which Listen is served. Without them it is in the clear.
type TLS struct {
	Cert string `toml:"cert"`
	Key  string `toml:"key"`
}

// Limits bound what one caller can ask. Zero is the default.
type Limits struct {
	// Rate is in calls a second, for each key.
	Rate int `toml:"rate"`
	// TimeoutSeconds is the deadline of a call that brings none.
	TimeoutSeconds int `toml:"timeout_seconds"`
	// QuotaMB is the most that a tenant stores, unless TenantQuotaMB names it. Zero is no limit.
	QuotaMB       int32            `toml:"quota_mb"`
	TenantQuotaMB map[string]int32 `toml:"tenant_quota_mb"`
}

// Quota returns a tenant's quota in bytes, or 0 for none.
func (l Limits) Quota(tenant string) int64 {
	mb, ok := l.TenantQuotaMB[tenant]
	if !ok {
		mb = l.QuotaMB
	}
	return int64(mb) * 1e6
}

// Log chooses what the server logs, and how. Empty is info, as text.
type Log struct {
	Level  string `toml:"level"`
	Format string `toml:"format"`
}

// Qdrant is the server that holds the vectors and, beside PostgreSQL, the keywords.
type Qdrant struct {
	// URL names its gRPC port, with https for TLS. Without it the indexes are local.
	// A cluster's nodes have one each, with commas between.
	URL    string `toml:"url"`
	APIKey string `toml:"api_key"`
	// ReplicationFactor and ShardNumber are those of new collections. Zero is the default.
	ReplicationFactor int `toml:"replication_factor"`
	ShardNumber       int `toml:"shard_number"`
}

// Embedding chooses the model that makes vectors.
type Embedding struct {
	// Model is empty for the built-in one, or NoModel.
	Model string `toml:"model"`
	// URL, if set, is the OpenAI-compatible endpoint that runs Model.
	URL    string `toml:"url"`
	APIKey string `toml:"api_key"`
	// BatchSize and MaxInputBytes are the most texts in a request to URL, and where each is cut.
	BatchSize     int `toml:"batch_size"`
	MaxInputBytes int `toml:"max_input_bytes"`
	// QueryPrefix and TextPrefix replace the model's own, if either is set.
	QueryPrefix string `toml:"query_prefix"`
	TextPrefix  string `toml:"text_prefix"`
}

// Reranker chooses the cross-encoder.
type Reranker struct {
	// Model is empty for the built-in one.
	Model string `toml:"model"`
}

// Chat chooses the server's own model, for summaries and facts. It is off
// unless Model is set.
type Chat struct {
	Model  string `toml:"model"`
	URL    string `toml:"url"`
	APIKey string `toml:"api_key"`
}

// Proxy says where the proxy sends requests. See proxy.Options.
type Proxy struct {
	OpenAI    string `toml:"openai"`
	Anthropic string `toml:"anthropic"`
	Budget    int32  `toml:"budget"`

	WriteSummaries bool `toml:"write_summaries"`
}

// Retention says for how many days things are kept. Zero is the default: a week
// for receipts and handles, 90 days for the audit log, and for good for sessions.
type Retention struct {
	// SessionDays counts from a session's last write.
	SessionDays int `toml:"session_days"`
	ReceiptDays int `toml:"receipt_days"`
	// HandleDays counts from the last use of a handle that has no session.
	HandleDays int `toml:"handle_days"`
	AuditDays  int `toml:"audit_days"`
	// RequestText is what a receipt keeps of a request that has no session: "none", "question" or "all".
	RequestText string `toml:"request_text"`
}

// Redact chooses what is taken out of text before it is stored or sent to a
// hosted model. See redact.Options.
type Redact struct {
	Keys     bool     `toml:"keys"`
	Cards    bool     `toml:"cards"`
	Patterns []string `toml:"patterns"`
}

// Digest is equal for two configurations that give the same answers. It is
// shown to every caller, so no key goes into it.
func (c Config) Digest() string {
	// No command uses the proxy, and a terminal's base URL may well point at it.
	c.Data, c.Listen, c.Proxy = "", "", Proxy{}
	c.TLS, c.Limits, c.Log = TLS{}, Limits{}, Log{}
	for _, key := range c.keys() {
		*key = ""
	}
	for _, address := range c.addresses() {
		*address, _ = withoutPasswords(*address)
	}
	if len(c.Models) == 0 {
		c.Models = nil
	}
	if len(c.Redact.Patterns) == 0 {
		c.Redact.Patterns = nil
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", c))
	return hex.EncodeToString(sum[:6])
}

// Secrets returns every key and password in the configuration.
func (c Config) Secrets() []string {
	var secrets []string
	for _, key := range c.keys() {
		secrets = append(secrets, *key)
	}
	for _, address := range c.addresses() {
		_, passwords := withoutPasswords(*address)
		secrets = append(secrets, passwords...)
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
}

func (c *Config) keys() []*string {
	return []*string{&c.FirstKey, &c.Qdrant.APIKey, &c.Embedding.APIKey, &c.Chat.APIKey}
}

// addresses leaves out Qdrant's, which may hold no password.
func (c *Config) addresses() []*string {
	return []*string{&c.Postgres, &c.Embedding.URL, &c.Chat.URL, &c.Proxy.OpenAI, &c.Proxy.Anthropic}
}

// withoutPasswords splits an address from the passwords in its user part and its query.
func withoutPasswords(address string) (bare string, passwords []string) {
	u, err := url.Parse(address)
	if err != nil {
		return "", nil
	}
	if password, ok := u.User.Password(); ok {
		u.User = url.User(u.User.Username())
		passwords = []string{password}
	}
	query := u.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if strings.HasSuffix(name, "password") || strings.HasSuffix(name, "key") {
			passwords = append(passwords, query[name]...)
			query.Del(name)
		}
	}
	u.RawQuery = query.Encode()
	return u.String(), passwords
}

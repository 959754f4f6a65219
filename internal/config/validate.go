package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/redact"
)

const (
	// maxDays is a century. Far more would overflow a time, and expire everything.
	maxDays = 36500
	// minKey is the length of 128 random bits in hexadecimal. Keys are hashed
	// quickly, so a short one could be found from its hash.
	minKey = 32
	// maxShards is far more than a cluster has use for. Each shard costs Qdrant files and memory.
	maxShards = 1024
)

func (c *Config) validate() error {
	days := []int{c.Retention.SessionDays, c.Retention.ReceiptDays, c.Retention.HandleDays, c.Retention.AuditDays}
	switch {
	case c.Postgres != "" && c.Qdrant.URL == "":
		return errors.New("postgres is set, so qdrant.url (--qdrant) must be too: replicas that share a record must share its indexes")
	case min(c.Qdrant.ReplicationFactor, c.Qdrant.ShardNumber) < 0 || max(c.Qdrant.ReplicationFactor, c.Qdrant.ShardNumber) > maxShards:
		return fmt.Errorf("qdrant.replication_factor and qdrant.shard_number must be from 0 to %d", maxShards)
	case c.Embedding.URL != "" && c.Embedding.Model == "":
		return errors.New("embedding.url is set, so embedding.model must name the model to ask it for")
	case c.Embedding.BatchSize < 0 || c.Embedding.MaxInputBytes < 0:
		return errors.New("embedding.batch_size and embedding.max_input_bytes must not be negative")
	case c.Embedding.URL == "" && (c.Embedding.BatchSize > 0 || c.Embedding.MaxInputBytes > 0):
		return errors.New("embedding.batch_size and embedding.max_input_bytes are for an endpoint, so embedding.url must be set")
	case (c.TLS.Cert == "") != (c.TLS.Key == ""):
		return errors.New("tls.cert and tls.key must be set together")
	case c.FirstKey != "" && len(c.FirstKey) < minKey:
		return fmt.Errorf("first_key must have at least %d random characters, as from \"openssl rand -hex 32\"", minKey)
	case slices.Min(days) < 0 || slices.Max(days) > maxDays:
		return fmt.Errorf("retention: a number of days must be from 0 to %d", maxDays)
	case !slices.Contains([]string{"", "none", "question", "all"}, c.Retention.RequestText):
		return fmt.Errorf("retention.request_text must be none, question or all, not %q", c.Retention.RequestText)
	case c.Proxy.Budget < 0:
		return errors.New("proxy.budget must not be negative")
	case c.Limits.Rate < 0 || c.Limits.TimeoutSeconds < 0:
		return errors.New("limits.rate and limits.timeout_seconds must not be negative")
	case slices.Min(slices.AppendSeq([]int32{c.Limits.QuotaMB}, maps.Values(c.Limits.TenantQuotaMB))) < 0:
		return errors.New("limits.quota_mb and limits.tenant_quota_mb must not be negative")
	case !slices.Contains([]string{"", "text", "json"}, c.Log.Format):
		return fmt.Errorf("log.format must be text or json, not %q", c.Log.Format)
	case c.Log.Level != "" && new(slog.Level).UnmarshalText([]byte(c.Log.Level)) != nil:
		return fmt.Errorf("log.level must be debug, info, warn or error, not %q", c.Log.Level)
	}
	if err := validateModels(c.Models); err != nil {
		return err
	}
	if _, err := redact.New(redact.Options(c.Redact)); err != nil {
		return fmt.Errorf("redact.patterns: %w", err)
	}
	// No message repeats an address, since it may hold a password.
	if u, err := url.Parse(c.Postgres); c.Postgres != "" && (err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql") {
		return errors.New("postgres must be an address such as postgres://user:password@host/database, with any punctuation in the password percent-encoded")
	}
	return cmp.Or(checkQdrant(c.Qdrant.URL), checkURL("embedding.url", c.Embedding.URL), checkURL("chat.url", c.Chat.URL))
}

func checkQdrant(urls string) error {
	if urls == "" {
		return nil
	}
	for address := range strings.SplitSeq(urls, ",") {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("qdrant.url must be an http:// or https:// address, or several with commas between")
		}
		if u.User != nil || u.RawQuery != "" {
			return errors.New("qdrant.url takes only hosts and ports; the key goes in qdrant.api_key")
		}
	}
	return nil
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

package telemetry

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/config"
)

func TestTheLogKeepsCausesAndDropsTextAndSecrets(t *testing.T) {
	cfg := config.Config{Log: config.Log{Level: "warn", Format: "json"}, Qdrant: config.Qdrant{APIKey: "canary-canary-key"}}
	for _, err := range []error{
		fmt.Errorf("cannot parse %q: cause", "a \"canary\"\n\\"),
		errors.New("cause: \"a canary that was\ncut off"),
		errors.New(`cause {"message":"bad input: canary"}`),
		errors.New("cause: the key canary-canary-key is wrong"),
		errors.New("cause: postgres://user:c@canary@host/db?sslpassword=canary&x=1 is away"),
		&url.Error{Op: "Post", URL: "http://host/?key=canary", Err: errors.New("cause")},
	} {
		var out strings.Builder
		log := NewLog(&out, cfg)
		log.Info("below the level")
		log.Warn("failed", "error", err, "url", "https://user:canary@host")
		if got := out.String(); !gjson.Valid(got) || strings.Contains(got, "canary") || !strings.Contains(gjson.Get(got, "error").Str, "cause") {
			t.Errorf("%v was logged as %s", err, got)
		}
	}
}

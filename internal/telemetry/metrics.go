package telemetry

import (
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// buckets, in seconds, run from a cached search to an ingestion that waits for vectors.
var buckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120}

// Metrics counts a server's calls, and serves the counts to Prometheus. Labels must
// come from short lists of Winnow's own, never from a request.
type Metrics struct {
	set           *metrics.Set
	inFlight      *metrics.Gauge
	tokens, saved *metrics.Counter
}

// NewMetrics returns metrics that are all zero.
func NewMetrics() *Metrics {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	return &Metrics{
		set: set, inFlight: set.NewGauge("winnow_requests_in_flight", nil),
		tokens: set.NewCounter("winnow_prompt_tokens_total"), saved: set.NewCounter("winnow_prompt_tokens_saved_total"),
	}
}

// Call counts a call that begins now, and ends when done is called.
func (m *Metrics) Call(method string) (done func(code string) time.Duration) {
	began := time.Now()
	m.inFlight.Inc()
	return func(code string) time.Duration {
		took := time.Since(began)
		m.inFlight.Dec()
		m.set.GetOrCreateCounter(fmt.Sprintf("winnow_requests_total{method=%q,code=%q}", method, code)).Inc()
		m.set.GetOrCreatePrometheusHistogramExt(fmt.Sprintf("winnow_request_duration_seconds{method=%q}", method), buckets).Update(took.Seconds())
		return took
	}
}

// WatchHeld has each reading ask for the bytes of requests that the server holds.
func (m *Metrics) WatchHeld(bytes func() int) {
	m.set.NewGauge("winnow_request_bytes_held", func() float64 { return float64(bytes()) })
}

// Refusal counts a request that was turned away before it reached a method.
func (m *Metrics) Refusal(status int) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`winnow_refusals_total{status="%d"}`, status)).Inc()
}

// Prompt counts the tokens of a prompt, and those that it had before compaction.
func (m *Metrics) Prompt(tokens, uncompacted int) {
	m.tokens.Add(tokens)
	m.saved.Add(max(uncompacted-tokens, 0))
}

func (m *Metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	m.set.WritePrometheus(w)
	metrics.WriteGoMetrics(w)
	metrics.WriteProcMetrics(w)
	metrics.WriteFDMetrics(w)
}

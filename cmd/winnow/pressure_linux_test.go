package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// largest leaves a request room for its other fields.
const largest = 31_000_000

// serverLog returns about size bytes of a log, in which most lines have a word of their own.
func serverLog(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	events := []string{"request served", "cache miss for key", "retrying the upstream", "connection reset by peer", "job finished"}
	var log strings.Builder
	for at := time.Unix(1.7e9, 0).UTC(); log.Len() < size; at = at.Add(time.Second) {
		fmt.Fprintf(&log, "%s INFO worker-%d %s id=%08x took=%dms\n",
			at.Format(time.RFC3339), random.IntN(16), events[random.IntN(len(events))], random.Uint32(), random.IntN(900))
	}
	return log.String()
}

func jsonString(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

// listOf fills the largest request with members, in each of which # stands for its number.
func listOf(member string) string {
	var list strings.Builder
	for i := 0; list.Len() < largest; i++ {
		list.WriteString(strings.ReplaceAll(member, "#", strconv.Itoa(i)) + ",")
	}
	return strings.TrimSuffix(list.String(), ",")
}

func toolLoop() []string {
	return []string{
		`{"role":"user","content":"Why did the job fail?"}`,
		`{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"logs","arguments":"{}"}}]}`,
		`{"role":"tool","tool_call_id":"1","content":` + jsonString(serverLog(largest)) + `}`,
	}
}

// A sender makes one call, and returns its outcome.
type sender func(ctx context.Context, s *server) string

func post(route, body string, headers ...string) sender {
	return func(ctx context.Context, s *server) string {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.addr+route, strings.NewReader(body))
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			request.Header.Set(name, value)
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		_, _ = io.Copy(io.Discard, reply.Body)
		if reply.Header.Get("Retry-After") != "" {
			return "retry"
		}
		return strconv.Itoa(reply.StatusCode)
	}
}

func outcome(err error) string {
	if status.Code(err) == codes.ResourceExhausted && len(status.Convert(err).Details()) > 0 {
		return "retry"
	}
	return status.Code(err).String()
}

func prompt(messages string) string {
	return `{"model":"gpt-4o","budget":8000,"messages":[` + messages + `]}`
}

func documents(list string) sender {
	return post("/v1/ingest", `{"collection":"c","documents":[`+list+`]}`)
}

var shapes = []struct {
	name string
	make func() sender
}{
	{"tool-result", func() sender { return post("/v1/assemble", prompt(strings.Join(toolLoop(), ","))) }},
	{"tool-result-gzip", func() sender {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = io.WriteString(w, prompt(strings.Join(toolLoop(), ",")))
		_ = w.Close()
		return post("/v1/assemble", packed.String(), "Content-Encoding: gzip")
	}},
	{"tool-result-grpc", func() sender {
		request := &winnowv1.AssembleRequest{Model: "gpt-4o", Budget: new(int32(8000)), Messages: toolLoop()}
		return func(ctx context.Context, s *server) string {
			_, err := s.Assemble(ctx, request)
			return outcome(err)
		}
	}},
	{"tool-result-proxy", func() sender {
		return post("/v1/chat/completions", prompt(strings.Join(toolLoop(), ",")), "Winnow-Budget: 8000")
	}},
	{"tool-result-append", func() sender {
		return post("/v1/append", `{"user":"u","session":"s","messages":[`+strings.Join(toolLoop(), ",")+`]}`)
	}},
	{"many-messages", func() sender {
		said := strings.Repeat("The order # is on its way. ", 11)
		return post("/v1/assemble", prompt(listOf(`{"role":"user","content":"`+said+`"},{"role":"assistant","content":"`+said+`"}`)))
	}},
	{"many-parts", func() sender {
		return post("/v1/assemble", prompt(`{"role":"user","content":[`+listOf(`{"type":"text","text":"The order # is here."}`)+`]}`))
	}},
	{"image-proxy", func() sender {
		image := `{"type":"image_url","image_url":{"url":"data:image/png;base64,` + strings.Repeat("AAAA", largest/4) + `"}}`
		return post("/v1/chat/completions", prompt(`{"role":"user","content":[`+image+`]}`), "Winnow-User: ada")
	}},
	{"many-values-proxy", func() sender { return post("/v1/chat/completions", prompt(listOf("0"))) }},
	{"nesting", func() sender { return post("/v1/assemble", prompt(strings.Repeat("[", largest))) }},
	{"metadata", func() sender {
		return documents(`{"id":"a","text":"b","metadata":{` + listOf(`"key#":"value"`) + `}}`)
	}},
	{"many-documents", func() sender {
		return documents(listOf(`{"id":"#","text":"` + strings.Repeat("The order # is on its way. ", 9) + `","metadata":{"a":#,"b":"#","c":[1,2,3,4,5,6,7,8,9,10]}}`))
	}},
	{"document", func() sender { return documents(`{"id":"a.log","text":` + jsonString(serverLog(largest)) + `}`) }},
	{"file-stream", func() sender {
		file := []byte(serverLog(largest))
		return func(ctx context.Context, s *server) string { return outcome(sendFile(ctx, s.Client, file)) }
	}},
}

func sendFile(ctx context.Context, c *client.Client, content []byte) error {
	stream, err := c.IngestFiles(ctx)
	if err != nil {
		return err
	}
	for _, step := range []*winnowv1.IngestFilesRequest{
		{Step: &winnowv1.IngestFilesRequest_Start_{Start: &winnowv1.IngestFilesRequest_Start{Collection: "c", Root: "/logs"}}},
		{Step: &winnowv1.IngestFilesRequest_Batch_{Batch: &winnowv1.IngestFilesRequest_Batch{Files: []*winnowv1.IngestFilesRequest_File{{Path: "a.log", Content: content}}}}},
		{Step: &winnowv1.IngestFilesRequest_Finish_{Finish: &winnowv1.IngestFilesRequest_Finish{}}},
	} {
		_ = stream.Send(step) // Recv says why it failed
	}
	for {
		if step, err := stream.Recv(); err != nil || step.GetSummary() != nil {
			return err
		}
	}
}

// BenchmarkLargest sends a new server the largest requests of each shape, alone and sixteen
// at once, and reports its peak memory and the slowest of the small calls made meanwhile.
func BenchmarkLargest(b *testing.B) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(20 * time.Second) // so that requests pile up, as they do while a model thinks
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Noted."}}]}`)
	}))
	defer provider.Close()
	for _, shape := range shapes {
		for _, callers := range []int{1, 16} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, callers), func(b *testing.B) {
				send, small := shape.make(), post("/v1/compact", prompt(`{"role":"user","content":"Hello."}`))
				s := newUser(b, builtInModel, "WINNOW_PROXY_OPENAI="+provider.URL+"/v1").serve()
				small(b.Context(), s)
				var mu sync.Mutex
				outcomes := map[string]int{}
				b.ResetTimer()
				times := meanwhile(func() {
					var calls sync.WaitGroup
					for range callers {
						calls.Go(func() {
							got := send(b.Context(), s)
							mu.Lock()
							defer mu.Unlock()
							outcomes[got]++
						})
					}
					calls.Wait()
				}, func() { small(b.Context(), s) })
				b.StopTimer()
				for got, n := range outcomes {
					b.ReportMetric(float64(n), "got-"+strings.ReplaceAll(got, " ", "-"))
				}
				b.ReportMetric(s.peakMB(b), "peak-MB")
				b.ReportMetric(float64(times[0].at(100).Milliseconds()), "small-max-ms")
			})
		}
	}
}

func (s *server) peakMB(t testing.TB) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	check(t, err)
	kB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(t, err)
	return float64(kB * 1024 / 1e6)
}

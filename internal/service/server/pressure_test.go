package server_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/upload"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestWhatIsCostlyToDecodeIsRefusedFirst(t *testing.T) {
	t.Parallel()
	r := start(t, config.Config{})
	zeros := func(n int) string { return "[" + strings.Repeat("0,", n) + "0]" }
	// Each is cut short, so only a check that comes before decoding can give this answer.
	r.expect(r.send("/v1/ingest", `{"documents":[{},{"metadata":{"a":`+zeros(70_000)+`}}]`), 400, "documents[1].metadata: it has more than the limit of 65536 bytes")
	r.expect(r.send("/winnow.v1.DocumentService/Search", `{"filter":{"a":`+zeros(70_000)+`}`), 400, "filter: it has more than")
	r.expect(r.send("/v1/ingest", `{"documents":[`+strings.Repeat("{},", 100_001)+`{}]`), 400, "documents: must contain no more than 100000")
	r.expect(r.send("/v1/assemble", `{"messages":`+strings.Repeat("[", 300)), 400, "nested more than 128")
	for _, route := range []string{"/v1/assemble", "/v1/chat/completions"} {
		r.expect(r.send(route, `{"messages":[{"content":`+zeros(2_000_000)), 400, "more than 2000000 values")
	}
	r.expect(r.send("/v1/ingest", `{"collection":"c","documents":[{"id":"a","text":"`+strings.Repeat(`[,\"`, 40_000)+`","metadata":{"a":`+zeros(32_000)+`}}]}`), 200)

	r.expect(r.send("/v1/ingest", `{"colection":"c"`+strings.Repeat(" ", 70_000)+`}`), 400, "unknown field")

	c, wide, deep := r.client(r.port), new(structpb.Struct), structpb.NewStringValue(strings.Repeat("a", 70_000))
	if err := wide.UnmarshalJSON([]byte(`{"a":` + zeros(40_000) + `}`)); err != nil {
		t.Fatal(err)
	}
	for range 1000 {
		deep = structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{"a": deep}})
	}
	for want, documents := range map[string][]*winnowv1.Document{
		"documents[1].metadata: it has more than the limit": {{}, {Metadata: wide}},
		"documents[0].metadata: nested more than":           {{Metadata: deep.GetStructValue()}},
		"documents: must contain no more than":              make([]*winnowv1.Document, 200_000),
	} {
		_, err := c.Ingest(t.Context(), &winnowv1.IngestRequest{Documents: documents}, grpc.UseCompressor(gzip.Name))
		if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := c.Assemble(t.Context(), &winnowv1.AssembleRequest{Messages: []string{zeros(2_000_000)}})
	holds(t, fmt.Sprint(err), "more than 2000000 values")
}

func TestWhatIsOnlyPassedOnMayHaveAnyNumberOfValues(t *testing.T) {
	t.Parallel()
	url, _ := upstream(t, noted)
	r := start(t, config.Config{Proxy: config.Proxy{OpenAI: url}})
	r.expect(r.send("/v1/embeddings", `{"input":[[`+strings.Repeat("0,", 2_000_000)+`0]]}`), 200)
}

func TestAProxiedSessionGoesOnPastItsQuota(t *testing.T) {
	t.Parallel()
	url, got := upstream(t, noted)
	r := start(t, config.Config{Proxy: config.Proxy{OpenAI: url}, Limits: config.Limits{QuotaMB: 1}})
	r.expect(r.send("/v1/ingest", `{"collection":"c","documents":[{"id":"a","text":"`+strings.Repeat("-- -- -- ", 110_000)+`"}]}`), 200)
	reply := r.send("/v1/chat/completions", `{"model":"gpt-4o","messages":[{"role":"user","content":"`+strings.Repeat("heron ", 5000)+`"}]}`,
		"Winnow-User: ada", "Winnow-Session: s")
	r.expect(reply, 200, "Noted.")
	holds(t, got.String(), "heron")
	holds(t, strings.Join(reply.header.Values("Winnow-Note"), "\n"), "Nothing of this call was stored", "the exchange was not stored", "quota")
	r.expect(r.send("/readyz", ""), 200)
}

func TestABusyServerSaysToRetryAndRecovers(t *testing.T) {
	t.Parallel()
	r := start(t, config.Config{})
	c := r.client(r.port)
	// Five senders stop just short of the end of the largest request.
	var stalled []net.Conn
	blank := strings.Repeat(" ", 32<<20-1)
	for range 5 {
		conn := must(net.Dial("tcp", r.port))
		defer conn.Close()
		stalled = append(stalled, conn)
		fmt.Fprintf(conn, "POST /v1/ingest HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", len(blank)+1)
		must(io.WriteString(conn, blank))
	}
	// Some of that is still in the kernel's buffers, and a request now could take a sender's place.
	held := fmt.Sprintln("winnow_request_bytes_held", len(stalled)*len(blank))
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(r.send("/metrics", "").body, held); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no %q in:\n%s", held, r.send("/metrics", "").body)
		}
	}
	large := blank[:20<<20]
	for _, route := range []string{"/v1/collections/list", "/v1/chat/completions"} {
		got := r.send(route, "{}"+large)
		if r.expect(got, http.StatusTooManyRequests, "busy"); got.header.Get("Retry-After") == "" {
			t.Errorf("%s does not say when to retry", route)
		}
	}
	_, err := c.Assemble(t.Context(), &winnowv1.AssembleRequest{Messages: []string{large}})
	if s := status.Convert(err); s.Code() != codes.ResourceExhausted || len(s.Details()) != 1 {
		t.Errorf("gRPC got %v", err)
	}
	r.expect(r.send("/readyz", ""), 200)
	r.expect(r.send("/v1/collections/list", "{}"+blank[:1<<20]), 200)

	uploaded := make(chan error)
	go func() {
		summary, err := upload.Reader(t.Context(), c, "a.txt", strings.NewReader("word"+large[:9<<20]), upload.Options{Collection: "c"})
		if err == nil && summary.Added != 1 {
			err = fmt.Errorf("the upload did %v", summary)
		}
		uploaded <- err
	}()
	for !strings.Contains(r.send("/metrics", "").body, `IngestFiles",code="ResourceExhausted"`) {
		select {
		case err := <-uploaded:
			t.Fatalf("the upload was not refused at first: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	for _, conn := range stalled {
		conn.Close()
	}
	if err := <-uploaded; err != nil {
		t.Error(err)
	}
}

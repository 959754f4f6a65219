package app_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func send(t *testing.T, s *apptest.Server, method, route, body string, headers ...string) (int, gjson.Result) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+route, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || !gjson.ValidBytes(reply) {
		t.Fatalf("%s answered %d, %.200q (%v)", route, response.StatusCode, reply, err)
	}
	return response.StatusCode, gjson.ParseBytes(reply)
}

// call posts to a route that must succeed.
func call(t *testing.T, s *apptest.Server, route, body string, args ...any) gjson.Result {
	t.Helper()
	status, reply := send(t, s, http.MethodPost, "/v1/"+route, fmt.Sprintf(body, args...))
	if status != http.StatusOK {
		t.Fatalf("%s answered %d: %.300s", route, status, reply.Raw)
	}
	return reply
}

func TestProviderJSONSurvivesBothForms(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	messages := []string{
		`{"content":"a <b> & \u00e9","role":"user","x":{"z":12345678901234567890,"a":1.50}}`,
		`{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{"}}]}`,
		`{"role":"tool","tool_call_id":"1","content":"ok"}`,
	}
	tool := `{"type":"function","function":{"parameters":{"type":"object","properties":{"b":{},"a":{}}},"name":"f"}}`

	reply := call(t, s, "assemble", `{"model":"gpt-4o","messages":[%s],"tools":[%s]}`, strings.Join(messages, ","), tool)
	if got := reply.Get("messages").Raw + reply.Get("tools").Raw; got != "["+strings.Join(messages, ",")+"]["+tool+"]" {
		t.Errorf("the route gave %s", got)
	}
	direct, err := s.Assemble(t.Context(), &winnowv1.AssembleRequest{Model: "gpt-4o", Messages: messages, Tools: []string{tool}})
	if err != nil || fmt.Sprint(direct.Messages, direct.Tools) != fmt.Sprint(messages, []string{tool}) {
		t.Errorf("gRPC gave %v (%v)", direct, err)
	}
	if tokens := reply.Get("tokens"); tokens.Type != gjson.Number || tokens.Int() != int64(direct.GetTokens()) {
		t.Errorf("tokens is %s, and %d over gRPC", tokens.Raw, direct.GetTokens())
	}
}

func TestRequestsUpToTheLimitAreTaken(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	body := func(size int) string {
		return `{"model":"gpt-4o","messages":[{"role":"user","content":"hi","x":"` + strings.Repeat("a", size) + `"}]}`
	}
	if reply := call(t, s, "assemble", "%s", body(32<<20-100)); len(reply.Get("messages.0.x").Str) != 32<<20-100 {
		t.Error("the message was cut")
	}
	status, reply := send(t, s, http.MethodPost, "/v1/assemble", body(32<<20), "Expect", "100-continue")
	if status != http.StatusRequestEntityTooLarge || !strings.Contains(reply.Get("message").Str, "limit") {
		t.Errorf("got %d %.200s", status, reply.Raw)
	}
}

func TestErrorsNameWhatIsAtFault(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	call(t, s, "ingest", `{"collection":"c"}`)
	for _, c := range []struct {
		route, body string
		status      int
		want        string
	}{
		{"search", `{"collections":["c"]}`, 400, "query: it is missing or empty"},
		{"search", ``, 400, "collections: it is missing or empty"},
		{"search?limt=1", `{"collections":["c"],"query":"x"}`, 400, `unknown field "limt"`},
		{"search?ranking.mod=1", `{"collections":["c"],"query":"x"}`, 400, "the fields are mode,"},
		{"search?limit.x=1", `{"collections":["c"],"query":"x"}`, 400, `unknown field "limit.x"`},
		{"status", `{}`, 405, "takes GET"},
		{"search", `{"collections":["c"],"query":"x","limit":-1}`, 400, "limit"},
		{"search", `{"collections":["c"],"query":"x","limt":1}`, 400, "limt"},
		{"search", `{"collections":["c"],"query":"x","filter":{"k":{"$near":1}}}`, 400, `filter: "k"`},
		{"search", `{"collections":["c"],"query":"x","paths":["[a"]}`, 400, "paths[0]"},
		{"search", `{"collections":["nope"],"query":"x"}`, 404, `"nope"`},
		{"search", `{"collections":`, 400, "unexpected"},
		{"ingest", `{"collection":"c","documents":[{"id":"a"},{"text":"x"}]}`, 400, "documents[1].id"},
		{"ingest", `{"collection":"c","documents":[{"id":"a"},{"id":"a"}]}`, 400, "documents[1].id"},
		{"ingest", `{"collection":"c","documents":[{"id":"a","metadata":{"n":9007199254740993}}]}`, 400, "documents[0].metadata.n"},
		{"documents/delete", `{"collection":"c"}`, 400, "ids"},
		{"assemble", `{"model":"gpt-4o","messages":[{"role":"user","content":"x"},{"content":"x"}]}`, 400, "messages[1]: role"},
		{"assemble", `{"model":"gpt-4o"}`, 400, "messages"},
		{"assemble", `{"model":"mystery","query":"x"}`, 400, `"mystery"`},
		{"assemble", `{"model":"gpt-4o","query":"x","budget":0}`, 400, "budget"},
		{"assemble", `{"model":"gpt-4o","query":"hello world","budget":5}`, 400, "by 4"},
		{"append", `{"user":"u","session":"s","messages":[{"role":"user","content":"x","time":"today"}]}`, 400, "messages[0]: time"},
		{"nothing", `{}`, 404, "/v1/nothing"},
	} {
		status, reply := send(t, s, http.MethodPost, "/v1/"+c.route, c.body)
		if status != c.status || !strings.Contains(reply.Get("message").Str, c.want) {
			t.Errorf("%s %s: got %d %s, want %d and %s", c.route, c.body, status, reply.Raw, c.status, c.want)
		}
	}
	expect(t, call(t, s, "collections/list", ""), "collections.#.documents", "[0]") // no body is an empty request
}

func TestAWebPageCannotReachTheServer(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	for _, headers := range [][]string{{"Origin", "https://pages.example"}, {"Host", "pages.example"}} {
		if status, _ := send(t, s, http.MethodPost, "/v1/collections/list", "{}", headers...); status != http.StatusForbidden {
			t.Errorf("%v got %d", headers, status)
		}
		for _, route := range []string{"/v1/status", "/v1/caller", "/v1/models", "/metrics", "/openapi.json", "/ui/"} {
			if status, _ := send(t, s, http.MethodGet, route, "", headers...); status != http.StatusForbidden {
				t.Errorf("GET %s with %v got %d", route, headers, status)
			}
		}
	}
	for want, headers := range map[int][]string{
		http.StatusOK:        {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"}, // a link
		http.StatusForbidden: {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "no-cors"},
	} {
		if status, _ := send(t, s, http.MethodGet, "/v1/status", "", headers...); status != want {
			t.Errorf("%v got %d", headers, status)
		}
	}
}

func TestHealthAndReflection(t *testing.T) {
	s := apptest.Start(t, apptest.Options{})
	if status, _ := send(t, s, http.MethodGet, "/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz answered %d", status)
	}
	conn, err := grpc.NewClient(strings.TrimPrefix(s.URL, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	health, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("health is %v (%v)", health, err)
	}
	stream, err := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	if err == nil {
		err = stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}})
	}
	if err != nil {
		t.Fatal(err)
	}
	if services, err := stream.Recv(); !strings.Contains(services.String(), "winnow.v1.PromptService") {
		t.Errorf("reflection lists %v (%v)", services, err)
	}
}

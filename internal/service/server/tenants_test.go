package server_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/config"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	ofSession = `"user":"ada","session":"s"`
	call      = `{"call":{"time":"2100-01-01T00:00:00Z","day":"2100-01-01","run":"r","user":"ada","project":"$WORD"}}`
	// history has a tool's output that a small budget replaces with a handle.
	history = `[{"role":"user","content":"read it"},` +
		`{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"read","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"1","content":"$LONG"},{"role":"assistant","content":"done"},{"role":"user","content":"tea?"}]`
)

// requests has, for every RPC, the least role that it needs and a request that
// reaches a tenant's real things. A stream's messages are on a line each.
var requests = map[string]struct{ role, body string }{
	"GetCaller":        {"read", `{}`},
	"CreateKey":        {"admin", `{"role":"admin"}`},
	"ListKeys":         {"admin", `{}`},
	"RevokeKey":        {"admin", `{"id":"$KEY"}`},
	"ListAuditEntries": {"admin", `{"user":"ada"}`},

	"Status":    {"read", `{"counts":true}`},
	"LoadModel": {"read", `{}`},
	"Stop":      {"operator", `{}`},
	"Doctor":    {"operator", `{}`},
	"Reindex":   {"operator", `{}`},
	"Backup":    {"operator", `{}`},

	"Ingest":           {"write", `{"collection":"c","documents":[{"id":"d","text":"new"}],"sync":true}`},
	"IngestFiles":      {"write", `{"start":{"collection":"c"}}` + "\n" + `{"batch":{"files":[{"path":"d","content":"bmV3"}]}}` + "\n" + `{"finish":{"complete":true}}`},
	"Search":           {"read", `{"collections":["c"],"query":"tea","filter":{"kind":"note"}}`},
	"ListCollections":  {"read", `{}`},
	"GetCollection":    {"read", `{"collection":"c"}`},
	"DeleteCollection": {"write", `{"collection":"c"}`},
	"ListDocuments":    {"read", `{"collection":"c"}`},
	"GetDocument":      {"read", `{"collection":"c","id":"d"}`},
	"DeleteDocuments":  {"write", `{"collection":"c","ids":["d"]}`},

	"Remember":    {"write", `{"user":"ada","key":"drink","text":"water"}`},
	"Recall":      {"read", `{"user":"ada","query":"tea"}`},
	"Forget":      {"write", `{"user":"ada","ids":["$FACT","$TURN"]}`},
	"ListFacts":   {"read", `{"user":"ada","history":true}`},
	"PinFact":     {"write", `{"user":"ada","id":"$FACT"}`},
	"RestoreFact": {"write", `{"user":"ada","id":"$OLD"}`},
	"CorrectFact": {"write", `{"user":"ada","id":"$OLD","text":"Lived in Porto"}`},
	"ListUsers":   {"read", `{}`},
	"ExportUser":  {"read", `{"user":"ada"}`},
	"ImportUser":  {"write", `{"user":"bob","data":"$ARCHIVE"}`},

	"ExportUserAtOnce": {"read", `{"user":"ada"}`},
	"ImportUserAtOnce": {"write", `{"user":"eve","jsonl":$JSONL}`},

	"Assemble":     {"read", `{"model":"gpt-4o","budget":900,` + ofSession + `,"collections":["c"],"query":"tea"}`},
	"Compact":      {"read", `{"model":"gpt-4o","budget":900,` + ofSession + `}`},
	"Expand":       {"read", `{"user":"ada","handle":"$HANDLE"}`},
	"PutSummary":   {"write", `{"user":"ada","id":"$JOB","text":"new"}`},
	"GetReceipt":   {"read", `{"user":"ada","id":"$RECEIPT","with_text":true}`},
	"GetPrompt":    {"read", `{"user":"ada","id":"$RECEIPT"}`},
	"ListReceipts": {"read", `{"user":"ada"}`},

	"Explain": {"read", `{"user":"ada","id":"$RECEIPT","about":"tea"}`},

	"Append":       {"write", `{` + ofSession + `,"messages":[{"role":"assistant","content":"new"}]}`},
	"GetSession":   {"read", `{` + ofSession + `}`},
	"ListSessions": {"read", `{"user":"ada"}`},
	"ForkSession":  {"write", `{` + ofSession + `,"fork":"f"}`},
	"PinTurn":      {"write", `{` + ofSession + `}`},

	"GetTask":           {"read", `{` + ofSession + `}`},
	"UpdateTask":        {"write", `{` + ofSession + `,"state":{"goal":"new"},"version":1}`},
	"SaveCheckpoint":    {"write", `{` + ofSession + `,"name":"new"}`},
	"ListCheckpoints":   {"read", `{` + ofSession + `}`},
	"RestoreCheckpoint": {"write", `{` + ofSession + `,"name":"k"}`},
	"DeleteCheckpoint":  {"write", `{` + ofSession + `,"name":"k"}`},

	"RecordCall": {"write", call},
	"ListCalls":  {"read", `{"user":"ada"}`},
	"GetSavings": {"read", `{}`},
}

// methods are those of the contract, by name.
var methods = func() map[string]protoreflect.MethodDescriptor {
	all := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage("winnow.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for list, j := file.Services().Get(i).Methods(), 0; j < list.Len(); j++ {
				all[string(list.Get(j).Name())] = list.Get(j)
			}
		}
		return true
	})
	return all
}()

func blank(d protoreflect.MessageDescriptor) proto.Message {
	return must(protoregistry.GlobalTypes.FindMessageByName(d.FullName())).New().Interface()
}

// invoke calls any method, and returns its replies as JSON and, for bytes' sake, as they came.
func invoke(ctx context.Context, conn *grpc.ClientConn, name, body string) (asJSON, raw string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := methods[name]
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, fmt.Sprintf("/%s/%s", m.Parent().FullName(), name)))
	for line := range strings.Lines(body) {
		request := blank(m.Input())
		must(0, apijson.Unmarshal([]byte(line), request))
		_ = stream.SendMsg(request) // RecvMsg has the error
	}
	for _ = stream.CloseSend(); ; {
		reply := blank(m.Output())
		if err := stream.RecvMsg(reply); errors.Is(err, io.EOF) {
			return asJSON, raw, nil
		} else if err != nil {
			return asJSON, raw, err
		}
		asJSON, raw = asJSON+string(must(apijson.Marshal(reply))), raw+string(must(proto.Marshal(reply)))
	}
}

// A tenant holds one of everything, under the same names as every other, with a word of its own in each.
type tenant struct {
	keys map[string]*grpc.ClientConn // by role
	ids  []string                    // pairs of a variable and its value
}

func (r *harness) newTenant(name, word string) tenant {
	n := tenant{keys: map[string]*grpc.ClientConn{"operator": r.conn(r.socket, client.WithTenant(name))}}
	for _, role := range []string{"read", "write", "admin"} {
		n.keys[role] = r.conn(r.port, client.WithKey(r.newKey(name, role).Secret))
	}
	if word == "" {
		return n
	}
	words := strings.NewReplacer("$WORD", word, "$LONG", strings.Repeat("a line about "+word+`\n`, 250))
	do := func(method, body string) string {
		reply, _, err := invoke(r.t.Context(), n.keys["admin"], method, words.Replace(body))
		return must(reply, err)
	}
	do("Ingest", `{"collection":"c","documents":[{"id":"d","title":"$WORD","text":"tea of $WORD","metadata":{"kind":"note"}}]}`)
	do("Append", `{`+ofSession+`,"messages":`+history+`}`)
	do("UpdateTask", `{`+ofSession+`,"state":{"goal":"$WORD"}}`)
	do("RecordCall", call)
	do("SaveCheckpoint", `{`+ofSession+`,"name":"k","data":"$WORD"}`)
	n.ids = []string{
		"$KEY", gjson.Get(do("CreateKey", `{"role":"read"}`), "key.id").Str,
		"$OLD", gjson.Get(do("Remember", `{"user":"ada","key":"drink","text":"coffee of $WORD"}`), "id").Str,
		"$FACT", gjson.Get(do("Remember", `{"user":"ada","key":"drink","text":"tea of $WORD"}`), "id").Str,
		"$TURN", gjson.Get(do("GetSession", `{`+ofSession+`}`), "turns.0.id").Str,
	}
	prompt := do("Assemble", requests["Assemble"].body)
	n.ids = append(n.ids, "$RECEIPT", gjson.Get(prompt, "receipt.id").Str, "$HANDLE", regexp.MustCompile(`h\d{18}`).FindString(prompt))
	for talk, job := `{"role":"user","content":"$WORD"}`, ""; job == ""; {
		talk += `,{"role":"assistant","content":"` + strings.Repeat("More tea. ", 70) + `"},{"role":"user","content":"More?"}`
		if job = gjson.Get(do("Assemble", `{"model":"gpt-4o","budget":1500,"user":"ada","write_summaries":true,"messages":[`+talk+`]}`), "summary_job.id").Str; job != "" {
			n.ids = append(n.ids, "$JOB", job)
		}
	}
	return n
}

// state is what a tenant can see of itself.
func (n tenant) state(ctx context.Context) (state string) {
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		if strings.HasPrefix(name, "List") && name != "ListAuditEntries" || strings.HasPrefix(name, "Get") || name == "Expand" {
			reply, _, err := invoke(ctx, n.keys["admin"], name, strings.NewReplacer(n.ids...).Replace(requests[name].body))
			state += fmt.Sprintln(name, reply, err)
		}
	}
	return state
}

func TestNoCallReachesAnotherTenantOrPassesItsRole(t *testing.T) {
	t.Parallel()
	r, ctx := start(t, config.Config{}), t.Context()
	archive, _, err := invoke(ctx, r.newTenant("source", "plain").keys["read"], "ExportUser", `{"user":"ada"}`)
	archive = gjson.Get(must(archive, err), "data").Str
	jsonl := string(must(json.Marshal(string(must(base64.StdEncoding.DecodeString(archive))))))
	roles := []string{"none", "read", "write", "admin", "operator"}

	var victim, twin, empty tenant
	var before string
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		request, ok := requests[name]
		if !ok {
			t.Errorf("%s is not covered: add it to requests", name)
			continue
		}
		if before == "" {
			victim, twin, empty = r.newTenant("victim"+name, "canary"), r.newTenant("twin"+name, "plain"), r.newTenant("empty"+name, "")
			victim.keys["none"], before = r.conn(r.port), victim.state(ctx)
		}
		body := strings.NewReplacer(append([]string{"$ARCHIVE", archive, "$JSONL", jsonl}, victim.ids...)...).Replace(request.body)

		for _, stranger := range []tenant{twin, empty} {
			_, raw, err := invoke(ctx, stranger.keys["admin"], name, body)
			raw += fmt.Sprint(err)
			if strings.Contains(raw, "canary") || strings.Contains(raw, "victim") || status.Code(err) == codes.Internal {
				t.Errorf("%s gave another tenant %q", name, raw)
			}
			if request.role == "read" && body != request.body && status.Code(err) != codes.NotFound {
				t.Errorf("%s of another tenant's id: %v", name, err)
			}
		}
		for _, role := range roles[:slices.Index(roles, request.role)] {
			want := map[bool]codes.Code{true: codes.Unauthenticated, false: codes.PermissionDenied}[role == "none"]
			if _, _, err := invoke(ctx, victim.keys[role], name, body); status.Code(err) != want {
				t.Errorf("%s with the role %s: %v", name, role, err)
			}
		}
		if after := victim.state(ctx); after != before {
			t.Errorf("%s changed\n%s\nto\n%s", name, before, after)
		}

		// The request is a real one: it works for its own tenant, and changes nothing if it only reads.
		if _, _, err := invoke(ctx, victim.keys[request.role], name, body); err != nil {
			t.Errorf("%s with the role %s: %v", name, request.role, err)
		}
		if changed := victim.state(ctx) != before; changed && request.role == "read" {
			t.Errorf("%s let a reader write", name)
		} else if changed {
			before = ""
		}
	}
}

func TestOnlyTheOperatorNamesATenant(t *testing.T) {
	t.Parallel()
	r := start(t, config.Config{})
	r.expect(r.send("/v1/keys/create", `{"role":"admin"}`), 403, "operator")
	r.expect(r.send("/v1/caller", "", "Winnow-Tenant: acme"), 403)
	key := r.newKey("acme", "admin")
	r.expect(r.send("/v1/caller", "", bearer(key), "Winnow-Tenant: other"), 403)
	r.expect(r.send("/v1/caller", "", bearer(key), "Winnow-Caller: operator", "Winnow-Caller: other", "Winnow-Caller: operator"), 200, "acme", "admin")
	r.expect(r.send("/v1/keys/create", `{"role":"operator"}`, bearer(key)), 400)
	for _, route := range []string{"/v1/keys/list", "/v1/audit/list"} {
		r.expect(r.send(route, `{"all_tenants":true}`, bearer(key)), 403)
	}
	r.expect(r.send("/v1/assemble", `{"model":"gpt-4o","query":"x","store":true}`, bearer(r.newKey("acme", "read"))), 403, "store")

	if c := must(r.client(r.socket, client.WithKey(key.Secret)).GetCaller(t.Context(), &winnowv1.GetCallerRequest{})); c.Role != "admin" {
		t.Errorf("a key on the socket is taken for %v", c)
	}
	if _, err := r.operator("no/such").GetCaller(t.Context(), &winnowv1.GetCallerRequest{}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("a malformed tenant: %v", err)
	}
}

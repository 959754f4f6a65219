package server

import (
	"path"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/service/access"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A rule says who may call a method, and whether the call is audited.
type rule struct {
	role    access.Role
	audited bool
}

var (
	readRule         = rule{access.Read, false}
	auditedReadRule  = rule{access.Read, true}
	writeRule        = rule{access.Write, true}
	adminRule        = rule{access.Admin, false}
	auditedAdminRule = rule{access.Admin, true}
	operatorRule     = rule{access.Operator, true}
)

// rules has every method but the health checks. One that is not here is refused.
var rules = map[string]rule{
	"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo":      readRule,
	"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": readRule,

	"/winnow.v1.AccessService/GetCaller":        readRule,
	"/winnow.v1.AccessService/CreateKey":        auditedAdminRule,
	"/winnow.v1.AccessService/ListKeys":         adminRule,
	"/winnow.v1.AccessService/RevokeKey":        auditedAdminRule,
	"/winnow.v1.AccessService/ListAuditEntries": adminRule,

	"/winnow.v1.AdminService/Status":    readRule,
	"/winnow.v1.AdminService/LoadModel": readRule, // only what any search would start
	"/winnow.v1.AdminService/Stop":      operatorRule,
	"/winnow.v1.AdminService/Doctor":    operatorRule,
	"/winnow.v1.AdminService/Reindex":   operatorRule,
	"/winnow.v1.AdminService/Backup":    operatorRule,

	"/winnow.v1.ArchiveService/ExportUserAtOnce": auditedReadRule,
	"/winnow.v1.ArchiveService/ImportUserAtOnce": writeRule,

	"/winnow.v1.DocumentService/Ingest":           writeRule,
	"/winnow.v1.DocumentService/IngestFiles":      writeRule,
	"/winnow.v1.DocumentService/Search":           readRule,
	"/winnow.v1.DocumentService/ListCollections":  readRule,
	"/winnow.v1.DocumentService/GetCollection":    readRule,
	"/winnow.v1.DocumentService/DeleteCollection": writeRule,
	"/winnow.v1.DocumentService/ListDocuments":    readRule,
	"/winnow.v1.DocumentService/GetDocument":      readRule,
	"/winnow.v1.DocumentService/DeleteDocuments":  writeRule,

	"/winnow.v1.ExplainService/Explain": readRule,

	"/winnow.v1.MemoryService/Remember":    writeRule,
	"/winnow.v1.MemoryService/Recall":      readRule,
	"/winnow.v1.MemoryService/Forget":      writeRule,
	"/winnow.v1.MemoryService/ListFacts":   readRule,
	"/winnow.v1.MemoryService/PinFact":     writeRule,
	"/winnow.v1.MemoryService/RestoreFact": writeRule,
	"/winnow.v1.MemoryService/CorrectFact": writeRule,
	"/winnow.v1.MemoryService/ListUsers":   readRule,
	"/winnow.v1.MemoryService/ExportUser":  auditedReadRule,
	"/winnow.v1.MemoryService/ImportUser":  writeRule,

	"/winnow.v1.PromptService/Assemble":     readRule, // see restrictStore
	"/winnow.v1.PromptService/Compact":      readRule,
	"/winnow.v1.PromptService/Expand":       readRule,
	"/winnow.v1.PromptService/PutSummary":   writeRule,
	"/winnow.v1.PromptService/GetReceipt":   readRule,
	"/winnow.v1.PromptService/GetPrompt":    readRule,
	"/winnow.v1.PromptService/ListReceipts": readRule,

	"/winnow.v1.SessionService/Append":       writeRule,
	"/winnow.v1.SessionService/GetSession":   readRule,
	"/winnow.v1.SessionService/ListSessions": readRule,
	"/winnow.v1.SessionService/ForkSession":  writeRule,
	"/winnow.v1.SessionService/PinTurn":      writeRule,

	"/winnow.v1.TaskService/GetTask":           readRule,
	"/winnow.v1.TaskService/UpdateTask":        writeRule,
	"/winnow.v1.TaskService/SaveCheckpoint":    writeRule,
	"/winnow.v1.TaskService/ListCheckpoints":   readRule,
	"/winnow.v1.TaskService/RestoreCheckpoint": writeRule,
	"/winnow.v1.TaskService/DeleteCheckpoint":  writeRule,

	"/winnow.v1.UsageService/RecordCall": writeRule,
	"/winnow.v1.UsageService/ListCalls":  readRule,
	"/winnow.v1.UsageService/GetSavings": readRule,
}

// isUrgent reports whether a method must work on a full disk: it deletes, takes access
// away, gets data out, or is the operator's.
func isUrgent(method string) bool {
	name := path.Base(method)
	return name == "Forget" || name == "RevokeKey" || strings.HasPrefix(name, "Delete") ||
		rules[method] == auditedReadRule || rules[method] == operatorRule
}

// authorize returns a method's rule, if the caller meets it.
func authorize(caller access.Caller, method string) (rule, error) {
	r, ok := rules[method]
	if !ok {
		return r, status.Errorf(codes.PermissionDenied, "no role may call %s", method)
	}
	return r, require(caller, r.role, path.Base(method))
}

func require(caller access.Caller, role access.Role, what string) error {
	switch {
	case caller.Role >= role:
		return nil
	case role == access.Operator || !caller.HasKey():
		return status.Errorf(codes.PermissionDenied, "%s is for the operator: run the command on the server's machine, with its data folder and with no address or key", what)
	}
	return status.Errorf(codes.PermissionDenied, "%s needs the role %s, and this key has %s", what, role, caller.Role)
}

// restrictStore keeps a reader from writing: a prompt leaves a receipt, and the text behind
// its handles, unless it is told not to.
func restrictStore(caller access.Caller, request any) error {
	store := storeField(request)
	if store == nil {
		return nil
	}
	if *store == nil && caller.Role < access.Write {
		*store = new(false)
	}
	if *store != nil && **store {
		return require(caller, access.Write, "store")
	}
	return nil
}

// storeField returns the `store` of a request for a prompt, and nil for any other.
func storeField(request any) **bool {
	switch r := request.(type) {
	case *winnowv1.AssembleRequest:
		return &r.Store
	case *winnowv1.CompactRequest:
		return &r.Store
	}
	return nil
}

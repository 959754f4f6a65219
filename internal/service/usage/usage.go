// Package usage keeps the account of what agents' calls cost, and adds it up.
package usage

import (
	"context"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Store is the record of calls. Each method is atomic.
type Store interface {
	PutCall(ctx context.Context, call Stored) error
	// Calls returns the Seq and the Body of those that f selects, newest first.
	Calls(ctx context.Context, f Filter) ([]Stored, error)
}

// Stored is a call as the record holds it.
type Stored struct {
	Tenant, User      string
	Run, Conversation string
	Time              time.Time
	Body              []byte
	// Seq is given by the record, and rises with each call.
	Seq int64
}

// Filter selects a page of a tenant's calls. What is left empty selects all.
type Filter struct {
	Tenant, User      string
	Run, Conversation string
	Since             time.Time
	Before            int64 // a Seq
	Limit             int
}

// Save stores a call.
func Save(ctx context.Context, store Store, tenant string, call *winnowv1.Call) error {
	body, err := proto.Marshal(call)
	if err != nil {
		return err
	}
	return store.PutCall(ctx, Stored{Tenant: tenant, User: call.User, Run: call.Run, Conversation: call.Conversation, Time: call.Time.AsTime(), Body: body})
}

// Listed is a call with its place in the record.
type Listed struct {
	*winnowv1.Call
	Seq int64
}

// List returns the calls that f selects, newest first.
func List(ctx context.Context, store Store, f Filter) ([]Listed, error) {
	rows, err := store.Calls(ctx, f)
	if err != nil {
		return nil, err
	}
	listed := make([]Listed, len(rows))
	for i, row := range rows {
		listed[i] = Listed{new(winnowv1.Call), row.Seq}
		if err := proto.Unmarshal(row.Body, listed[i].Call); err != nil {
			return nil, err
		}
	}
	return listed, nil
}

// JSON returns a stored call's body as the API's JSON has it.
func JSON(body []byte) (string, error) {
	call := new(winnowv1.Call)
	if err := proto.Unmarshal(body, call); err != nil {
		return "", err
	}
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(call)
	return string(text), err
}

package qdrant

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/index/indextest"
)

func TestCallsGoOnThroughAnotherNode(t *testing.T) {
	t.Parallel()
	r, rng := churned(t)
	relays := []*relay{newRelay(t), newRelay(t), newRelay(t)}
	var urls []string
	for _, relay := range relays {
		urls = append(urls, "http://"+relay.address)
	}
	c := open(t, Options{URL: strings.Join(urls, ", ")}, r)
	indextest.CheckKeywords(t, r.Record, c.Keywords())

	for name, fail := range map[string]func(context.Context, *relay, string) error{
		"it dies in mid-write": func(ctx context.Context, node *relay, method string) error {
			if method == "Upsert" {
				go node.stop()
				<-ctx.Done()
			}
			return ctx.Err()
		},
		"it is cut off from its peers": func(context.Context, *relay, string) error {
			return status.Error(codes.Internal, "1 of 1 read operations failed")
		},
	} {
		node := relays[c.nodes.current.Load()]
		node.set(func(ctx context.Context, method string, _ []byte) (proto.Message, error) {
			return nil, fail(ctx, node, method)
		})
		r.Churn(rng)
		indextest.CheckKeywords(t, r.Record, c.Keywords())
		if relays[c.nodes.current.Load()] == node {
			t.Errorf("%s, and is still used", name)
		}
	}
	for _, relay := range relays {
		relay.stop()
	}
	wantUnavailable(t, c.Ping(t.Context()), "cannot be reached")
}

func TestANodeThatHangsIsLeftAndNotTakenBack(t *testing.T) {
	t.Parallel()
	hung, other := newRelay(t), newRelay(t)
	var calls atomic.Int32
	hung.set(func(ctx context.Context, _ string, _ []byte) (proto.Message, error) {
		calls.Add(1)
		<-ctx.Done()
		return nil, ctx.Err()
	})
	other.set(func(context.Context, string, []byte) (proto.Message, error) {
		return &pb.CollectionExistsResponse{}, nil
	})
	c := open(t, Options{URL: "http://" + hung.address + ",http://" + other.address}, ownRecord{})
	c.nodes.current.Store(0)
	c.nodes.nodeDeadline = time.Second
	check(t, c.Ping(t.Context()))
	before := calls.Load()
	check(t, c.Ping(t.Context()))
	if calls.Load() != before {
		t.Error("it was asked again")
	}
}

func TestCollectionsAreMadeAsTheSettingsSay(t *testing.T) {
	t.Parallel()
	for opts, want := range map[Options][2]uint32{{}: {2, 0}, {ReplicationFactor: 3, ShardNumber: 6}: {3, 6}} {
		r, _ := churned(t)
		relay := newRelay(t)
		var made pb.CreateCollection
		relay.set(func(_ context.Context, method string, request []byte) (proto.Message, error) {
			if method == "Create" {
				return nil, proto.Unmarshal(request, &made)
			}
			return nil, nil
		})
		opts.URL = "http://" + relay.address
		check(t, r.CatchUp(t.Context(), open(t, opts, r).Keywords(), "odd", 1000))
		if got := [2]uint32{made.GetReplicationFactor(), made.GetShardNumber()}; got != want {
			t.Errorf("copies and shards are %v, want %v", got, want)
		}
	}
}

func TestReviewTellsWhatACollectionLacks(t *testing.T) {
	t.Parallel()
	r, _ := churned(t)
	relay := newRelay(t)
	check(t, r.CatchUp(t.Context(), relay.open(r).Keywords(), "odd", 1000))
	const active, dead = pb.ReplicaState_Active, pb.ReplicaState_Dead
	for _, test := range []struct {
		opts   Options
		remote []*pb.RemoteShardInfo
		want   string
	}{
		{Options{}, nil, ""},
		{Options{ReplicationFactor: 2}, nil, "1 of the 2 copies"},
		{Options{ShardNumber: 4}, nil, "shard_number is 4"},
		{Options{}, []*pb.RemoteShardInfo{{ShardId: 1, PeerId: 2, State: active}}, "keywords in Qdrant: a shard has 1 of the 2 copies"},
		{Options{ReplicationFactor: 1}, []*pb.RemoteShardInfo{{ShardId: 1, PeerId: 2, State: active}}, ""},
		{Options{}, []*pb.RemoteShardInfo{{PeerId: 2, State: active}}, ""},
		{Options{}, []*pb.RemoteShardInfo{{PeerId: 2, State: dead}}, "not active"},
	} {
		relay.set(func(_ context.Context, method string, _ []byte) (proto.Message, error) {
			if method != "CollectionClusterInfo" {
				return nil, nil
			}
			return &pb.CollectionClusterInfoResponse{PeerId: 1, LocalShards: []*pb.LocalShardInfo{{State: active}}, RemoteShards: test.remote}, nil
		})
		test.opts.URL = "http://" + relay.address
		notes, err := open(t, test.opts, r).Review(t.Context())
		if err != nil || len(notes) != min(len(test.want), 1) || !strings.Contains(strings.Join(notes, ""), test.want) {
			t.Errorf("%v: got %q (%v), want %q", test, notes, err, test.want)
		}
	}
}

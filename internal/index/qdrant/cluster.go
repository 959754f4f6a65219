package qdrant

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	pb "github.com/qdrant/go-client/qdrant"
)

// defaultCopies lets a cluster lose a node. Qdrant puts at most one copy of a shard on
// each, so a lone server keeps one.
//
// Write ordering, write consistency and read consistency are left at Qdrant's own, on purpose.
// One writer at a time has a tenant's points, and waits for every live copy, so a leader
// would have nothing to order. And a read from several copies keeps only what they agree on,
// and fails when one is away. docs/qdrant.md has more.
const defaultCopies = 2

// Review says how the record's collections fall short of the settings. Those that exist
// keep the shards and the copies that they were made with.
func (c *Client) Review(ctx context.Context) (notes []string, _ error) {
	listed, err := c.collections.List(ctx, &pb.ListCollectionsRequest{})
	if err != nil {
		return nil, err
	}
	for _, found := range listed.GetCollections() {
		rest, ours := strings.CutPrefix(found.GetName(), c.prefix+c.generation)
		if !ours {
			continue
		}
		info, err := c.collections.CollectionClusterInfo(ctx, &pb.CollectionClusterInfoRequest{CollectionName: found.GetName()})
		if err != nil {
			return notes, ignore(err, errMissing)
		}
		kind, _, _ := strings.Cut(rest, "_")
		for _, note := range c.shortfalls(info) {
			notes = append(notes, fmt.Sprintf("the %s in Qdrant: %s", kind, note))
		}
	}
	return notes, nil
}

func (c *Client) shortfalls(info *pb.CollectionClusterInfoResponse) (notes []string) {
	copies, peers, inactive := map[uint32]int{}, map[uint64]bool{info.GetPeerId(): true}, 0
	count := func(shard uint32, peer uint64, state pb.ReplicaState) {
		copies[shard]++
		peers[peer] = true
		if state != pb.ReplicaState_Active {
			inactive++
		}
	}
	for _, s := range info.GetLocalShards() {
		count(s.GetShardId(), info.GetPeerId(), s.GetState())
	}
	for _, s := range info.GetRemoteShards() {
		count(s.GetShardId(), s.GetPeerId(), s.GetState())
	}

	// Qdrant's gRPC does not list a cluster's nodes, so these are the fewest that it has.
	nodes := max(len(peers), len(c.nodes.all))
	wanted := cmp.Or(c.copies, min(defaultCopies, nodes))
	fewest := wanted
	for _, n := range copies {
		fewest = min(fewest, n)
	}
	const mend = `"winnow reindex" makes the collection again`
	if fewest < wanted {
		notes = append(notes, fmt.Sprintf("a shard has %d of the %d copies wanted; %s, with at most one on each node", fewest, wanted, mend))
	}
	if c.shards != 0 && c.shards != len(copies) {
		notes = append(notes, fmt.Sprintf("the number of shards is %d, and qdrant.shard_number is %d; %s", len(copies), c.shards, mend))
	}
	if inactive > 0 {
		notes = append(notes, fmt.Sprintf("%d of the shards' copies are not active; Qdrant mends them when their node is back", inactive))
	}
	return notes
}

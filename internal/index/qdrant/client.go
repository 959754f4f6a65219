// Package qdrant keeps keywords and vectors in Qdrant, where replicas share them.
//
// Qdrant gets ids, vectors and keyed hashes of terms, and never text. Like the
// embedded indexes, these follow the record's log and can be rebuilt from it.
package qdrant

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"strings"

	pb "github.com/qdrant/go-client/qdrant"

	"github.com/winnow/winnow/internal/index/follow"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

// layout names the form of points and collections. Under another name, they are rebuilt.
const layout = "points/1"

// Options say where Qdrant is.
type Options struct {
	// URL begins with http:// or, for TLS, https://. Its port is Qdrant's gRPC port,
	// which is 6334 if it has none. A cluster's nodes have one each, with commas between.
	URL    string
	APIKey string
	// These are for new collections. Zero is defaultCopies, and the server's number of shards.
	ReplicationFactor, ShardNumber int
}

// Record is what the indexes are made from.
type Record interface {
	// ID is unique to this record.
	ID() string
	// Epoch changes when a backup is restored, after which ids may be used again.
	Epoch() string
	// Changes returns up to limit of a tenant's changes after seq, in order.
	Changes(ctx context.Context, tenant string, after int64, limit int) ([]follow.Change, error)
	// Items returns those of the items that still exist, in any order.
	Items(ctx context.Context, ids []int64) ([]retrieve.Item, error)
	// ItemVectors calls each with the vectors that the items have.
	ItemVectors(ctx context.Context, space string, ids []int64, each func(vector.Stored) error) error
	// PutLengths stores the lengths, in terms, of those of the items that still exist.
	PutLengths(ctx context.Context, tenant string, lengths map[int64]int) error
	// Totals counts the items of the scopes that have a length, and adds their lengths up.
	Totals(ctx context.Context, scopes []retrieve.Scope) (items int, length int64, err error)
}

// Client is a connection to Qdrant on behalf of one record. It is safe for concurrent use.
type Client struct {
	record      Record
	nodes       *nodes
	points      pb.PointsClient
	collections pb.CollectionsClient
	// A collection's name is prefix, then generation, then its kind and rules.
	prefix, generation string
	copies, shards     int // as in Options

	keywords *Keywords
}

// Dial returns a client. It does no I/O, so it succeeds while Qdrant is down.
func Dial(opts Options, record Record) (*Client, error) {
	return dial(opts, record, &tls.Config{})
}

func dial(opts Options, record Record, config *tls.Config) (*Client, error) {
	conn, err := connect(opts, config)
	if err != nil {
		return nil, err
	}
	c := &Client{
		record: record, nodes: conn, points: pb.NewPointsClient(conn), collections: pb.NewCollectionsClient(conn),
		prefix: "winnow_" + digest(record.ID()) + "_", generation: digest(layout+" "+record.Epoch()) + "_",
		copies: opts.ReplicationFactor, shards: opts.ShardNumber,
	}
	c.keywords = newKeywords(c)
	return c, nil
}

// digest makes any name fit to be part of a collection's.
func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x", sum[:6])
}

func (c *Client) collectionName(kind, rules string) string {
	return c.prefix + c.generation + kind + "_" + digest(rules)
}

// Keywords returns the keyword index.
func (c *Client) Keywords() *Keywords { return c.keywords }

// Vectors returns the index of the vectors that one model made.
func (c *Client) Vectors(space string) *Vectors {
	return newVectors(c, c.collectionName(denseName, space), space)
}

// Ping reports whether Qdrant answers and takes the API key.
func (c *Client) Ping(ctx context.Context) error {
	// Qdrant's own health check asks for no key.
	_, err := c.collections.CollectionExists(ctx, &pb.CollectionExistsRequest{CollectionName: c.keywords.name})
	return err
}

// Keep says which vectors a sweep keeps. The zero value keeps none.
type Keep struct {
	Space     string // that of the model in use
	AllSpaces bool   // for as long as that is not known
}

// Sweep drops the record's collections that nothing keeps up to date, where deleted
// items would live on: those of other epochs, analyzers and models.
//
// A replica that still uses one of them rebuilds it, so replicas that disagree, as
// in the middle of an upgrade, should not sweep often.
func (c *Client) Sweep(ctx context.Context, keep Keep) error {
	listed, err := c.collections.List(ctx, &pb.ListCollectionsRequest{})
	if err != nil {
		return err
	}
	for _, found := range listed.GetCollections() {
		if name := found.GetName(); strings.HasPrefix(name, c.prefix) && !c.keeps(name, keep) {
			if err := c.drop(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Client) keeps(name string, keep Keep) bool {
	switch {
	case name == c.keywords.name:
		return true
	case keep.AllSpaces:
		return strings.HasPrefix(name, c.prefix+c.generation+denseName)
	}
	return keep.Space != "" && name == c.collectionName(denseName, keep.Space)
}

func (c *Client) drop(ctx context.Context, name string) error {
	_, err := c.collections.Delete(ctx, &pb.DeleteCollection{CollectionName: name})
	return ignore(err, errMissing)
}

// Close closes the connections.
func (c *Client) Close() error { return c.nodes.close() }

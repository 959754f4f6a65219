package qdrant

import (
	"cmp"
	"context"

	pb "github.com/qdrant/go-client/qdrant"
)

// The names of a point's vector, and of the kinds of collection.
const (
	denseName  = "vectors"
	sparseName = "keywords"
)

// A schema is what differs between the two kinds of collection.
//
// All that grows with the items is on disk, and the page cache keeps what the busy
// scopes use.
type schema struct {
	collection *pb.CreateCollection
	indexed    []string // more integer fields to index
}

// denseSchema searches vectors of a byte a dimension, and scores the best again by the
// originals. Half floats lose nothing of those, which the record keeps in eight bits.
func denseSchema(sample *pb.PointStruct) schema {
	size := len(sample.GetVectors().GetVectors().GetVectors()[denseName].GetDense().GetData())
	return schema{collection: &pb.CreateCollection{
		VectorsConfig: pb.NewVectorsConfigMap(map[string]*pb.VectorParams{denseName: {
			Size: uint64(size), Distance: pb.Distance_Dot, Datatype: pb.Datatype_Float16.Enum(), OnDisk: new(true),
		}}),
		QuantizationConfig: pb.NewQuantizationScalar(&pb.ScalarQuantization{Type: pb.QuantizationType_Int8, AlwaysRam: new(false)}),
		// No query spans the whole graph, but Qdrant takes its spare entry points from it. With
		// only each scope's own (M of 0), a search finds nothing once the scope's one
		// entry point is deleted or fails the filter.
		HnswConfig: &pb.HnswConfigDiff{M: new(uint64(16)), PayloadM: new(uint64(16)), OnDisk: new(true)},
	}}
}

// sparseSchema has no IDF modifier, which would count over every tenant.
func sparseSchema(*pb.PointStruct) schema {
	return schema{
		collection: &pb.CreateCollection{SparseVectorsConfig: pb.NewSparseVectorsConfig(map[string]*pb.SparseVectorParams{
			sparseName: {Index: &pb.SparseIndexConfig{OnDisk: new(true)}},
		})},
		indexed: []string{termsField},
	}
}

// create makes whatever of the collection is missing. Another replica may be doing the
// same, or may have died halfway through it.
func (c *collection) create(ctx context.Context, s schema) error {
	s.collection.CollectionName, s.collection.OnDiskPayload = c.name, new(true)
	s.collection.ReplicationFactor = new(uint32(cmp.Or(c.client.copies, defaultCopies)))
	if c.client.shards > 0 {
		s.collection.ShardNumber = new(uint32(c.client.shards))
	}
	if _, err := c.client.collections.Create(ctx, s.collection); ignore(err, errExists) != nil {
		return err
	}
	indexes := []*pb.CreateFieldIndexCollection{{
		FieldName: scopeField, FieldType: pb.FieldType_FieldTypeKeyword.Enum(),
		FieldIndexParams: pb.NewPayloadIndexParamsKeyword(&pb.KeywordIndexParams{IsTenant: new(true), OnDisk: new(true)}),
	}}
	for _, field := range append(s.indexed, itemField, parentField, positionField) {
		ranged := field == positionField
		indexes = append(indexes, &pb.CreateFieldIndexCollection{
			FieldName: field, FieldType: pb.FieldType_FieldTypeInteger.Enum(),
			FieldIndexParams: pb.NewPayloadIndexParamsInt(&pb.IntegerIndexParams{
				Lookup: new(!ranged), Range: new(ranged), OnDisk: new(true), EnableHnsw: new(false),
			}),
		})
	}
	for _, index := range indexes {
		index.CollectionName, index.Wait = c.name, new(true)
		if _, err := c.client.points.CreateFieldIndex(ctx, index); err != nil {
			return err
		}
	}
	return nil
}

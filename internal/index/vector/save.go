package vector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/winnow/winnow/retrieve"
)

const (
	// minFiled is the size from which a scope gets a file. Fewer vectors are read
	// from the record in some 40 ms.
	minFiled = 4096
	// A file is written again when it lacks one in recentShare of the scope's vectors,
	// which bounds what a start reads from the record, or one row in goneShare is gone.
	recentShare, goneShare = 32, 4
	// spareBytes is the room that a new file must leave on the disk, for the record.
	spareBytes = 256 << 20
)

func (x *Index) due(s *set) bool {
	if s.len() < x.minFiled {
		return false
	}
	return len(s.recent.refs) >= max(x.minFiled, s.len()/recentShare) || s.file != nil && len(s.file.refs)-s.file.live > s.len()/goneShare
}

// Save writes a file for each loaded scope that is large, and has none or has outgrown it.
// Searches and writes go on meanwhile.
func (x *Index) Save(ctx context.Context) (first error) {
	x.disk.Lock()
	defer x.disk.Unlock()
	for _, s := range x.loaded() {
		if err := x.save(ctx, s); !errors.Is(err, errDropped) {
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (x *Index) save(ctx context.Context, s *scope) error {
	var held []int64
	err := x.view(s, func(v *set) error {
		if x.due(v) {
			held = v.ids()
		}
		return nil
	})
	if err != nil || held == nil {
		return err
	}
	// The follower may be behind, and what has been scrubbed must not be written again.
	ids, err := x.items(ctx, s.id)
	ids = slices.DeleteFunc(ids, func(id int64) bool {
		_, ok := slices.BinarySearch(held, id)
		return !ok
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	draft := x.path(s.id) + ".new"
	defer os.Remove(draft)
	if err := x.write(ctx, draft, s, ids); err != nil {
		return err
	}
	f, err := mapFile(draft)
	if err != nil {
		return err
	}
	err = x.change(s, func(old *set) error {
		next := set{file: f}
		for _, id := range f.keepOnly(old.ids()) {
			t, row := old.find(id)
			if t == nil {
				return errDamaged
			}
			if err := next.put(t.refs[row], t.vector(row)); err != nil {
				return err
			}
		}
		if err := os.Rename(draft, x.path(s.id)); err != nil {
			return err
		}
		f, *old = old.file, next
		return nil
	})
	f.close() // whichever is not in use
	return cmp.Or(err, x.syncFolder())
}

// write makes a file of some of a scope's items, taking the scope's lock for a block at a time.
func (x *Index) write(ctx context.Context, path string, s *scope, ids []int64) error {
	k, err := x.sample(s, ids)
	if err != nil {
		return err
	}
	h := header{magic: magic, origin: x.origin, space: digest(x.space), scope: s.id, rows: int64(len(ids)), dims: int64(len(k.mean))}
	l := h.layout()
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return err
	}
	if free, known := x.freeBytes(x.dir); known && free < l.size+spareBytes {
		return fmt.Errorf("the disk has %d MB free, and %d are needed", free>>20, (l.size+spareBytes)>>20)
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	put := func(data []byte, offset int64) {
		if err == nil {
			_, err = out.WriteAt(data, offset)
		}
	}
	refs := make([]retrieve.Ref, len(ids))
	scales, sums, values := make([]float32, blockRows), make([]uint32, blockRows), make([]int8, blockRows*h.dims)
	for first := 0; first < len(ids) && err == nil; first += blockRows {
		n := min(blockRows, len(ids)-first)
		block := table{dims: int(h.dims), refs: refs[first:][:n], scales: scales[:n], blocks: [][]int8{values[:n*int(h.dims)]}}
		err = cmp.Or(ctx.Err(), x.view(s, func(v *set) error { return copyRows(&block, v, ids[first:][:n]) }))
		k.bits = k.bits[:0]
		for row, ref := range block.refs {
			k.bits = k.appendBits(k.bits, block.vector(row))
			sums[row] = rowSum(ref.ID, block.vector(row), k.bits[row*k.words:])
		}
		put(bytesOf(k.bits), l.bits.at(first))
		put(bytesOf(block.scales), l.scales.at(first))
		put(bytesOf(sums[:n]), l.sums.at(first))
		put(bytesOf(block.blocks[0]), l.values.at(first))
	}
	h.sum = h.checksum(refs, k.mean)
	put(bytesOf(refs), l.refs.start)
	put(bytesOf(k.mean), l.mean)
	put(h.bytes(), 0)
	if err != nil {
		return err
	}
	return out.Sync()
}

// sample returns a sketch of no rows, with the mean of some of the items.
func (x *Index) sample(s *scope, ids []int64) (k *sketch, _ error) {
	err := x.view(s, func(v *set) error {
		var vectors []Packed
		for i := 0; i < len(ids); i += max(1, len(ids)/meanSample) {
			if t, row := v.find(ids[i]); t != nil {
				vectors = append(vectors, t.vector(row))
			}
		}
		if len(vectors) == 0 {
			return errDropped
		}
		k = emptySketch(vectors)
		return nil
	})
	return k, err
}

// copyRows leaves empty the row of an item that has been removed meanwhile.
func copyRows(to *table, from *set, ids []int64) error {
	clear(to.scales)
	clear(to.blocks[0])
	for i, id := range ids {
		to.refs[i] = retrieve.Ref{ID: id}
		t, row := from.find(id)
		if t == nil {
			continue
		}
		if t != &from.recent && !from.file.intact(row) {
			return errDamaged // or it would get a checksum that hides the damage
		}
		to.refs[i], to.scales[i] = t.refs[row], t.scales[row]
		copy(to.values(i), t.values(row))
	}
	return nil
}

package vector

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/winnow/winnow/retrieve"
)

// The folder has a file for each large scope, named by its id. A file has no cursor.
// An item's vector never changes and its id is never reused, so a file of any age is
// right about the items that the record still has.

func digest(name string) [sha256.Size]byte { return sha256.Sum256([]byte(name)) }

func (x *Index) path(id retrieve.Scope) string {
	return filepath.Join(x.dir, strconv.FormatInt(int64(id), 10))
}

// items returns the ids of a scope's items in the record, in order.
func (x *Index) items(ctx context.Context, id retrieve.Scope) ([]int64, error) {
	ids, err := x.record.ScopeItems(ctx, id)
	slices.Sort(ids)
	return ids, err
}

// sweep calls keep with each of this record's files, and removes all else. It also
// removes a file that keep fails on, since the record has all that it holds.
func (x *Index) sweep(ctx context.Context, keep func(*file) error) error {
	entries, err := os.ReadDir(x.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(x.dir, entry.Name())
		f, err := mapFile(path)
		if err == nil && (f.header.origin != x.origin || path != x.path(f.header.scope)) {
			err = errDamaged
		} else if err == nil {
			err = guard(func() error { return keep(f) })
		}
		f.close()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			if err := errors.Join(os.RemoveAll(path), x.syncFolder()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *Index) syncFolder() error {
	dir, err := os.Open(x.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// removeUnfit removes what a kill left, and files that are ahead of the record, as after
// it has been put back to an earlier state. New items would take their ids.
func (x *Index) removeUnfit(ctx context.Context) error {
	last, err := x.record.LastItem(ctx)
	if err != nil {
		return err
	}
	return x.sweep(ctx, func(f *file) error {
		if f.refs[len(f.refs)-1].ID > last {
			return errDamaged
		}
		return nil
	})
}

// fill loads a scope from its file, as far as that goes, and from the record.
func (x *Index) fill(ctx context.Context, id retrieve.Scope, s *set) error {
	put := func(v Stored) error { return s.put(v.Item, v.Vector) }
	var lacking []int64
	f, err := mapFile(x.path(id))
	if err == nil {
		err = guard(func() (err error) {
			lacking, err = x.reconcile(ctx, id, f)
			return err
		})
	}
	if err != nil {
		f.close()
		if errors.Is(err, errDamaged) {
			x.log.Warn("a file of vectors is damaged or out of date, and will be made again", "scope", id)
			_ = os.Remove(x.path(id)) // or the next sweep does
		}
		return x.record.ScopeVectors(ctx, x.space, id, put)
	}
	s.file = f
	for ids := range slices.Chunk(lacking, 4*blockRows) {
		if err := x.record.ItemVectors(ctx, x.space, ids, put); err != nil {
			return err
		}
	}
	return nil
}

// reconcile hides a file's rows that are damaged, or whose items are gone. It returns the
// items that the file then lacks.
func (x *Index) reconcile(ctx context.Context, id retrieve.Scope, f *file) (lacking []int64, _ error) {
	if h := f.header; h.origin != x.origin || h.space != digest(x.space) || h.scope != id {
		return nil, errDamaged
	}
	checked := make(chan error, 1)
	go func() {
		checked <- guard(func() error {
			for _, row := range f.damagedRows() {
				f.hide(row)
			}
			return nil
		})
	}()
	ids, err := x.items(ctx, id)
	if err := cmp.Or(<-checked, err); err != nil {
		return nil, err
	}
	lacking = f.keepOnly(ids)

	// Two copies of a record that have gone different ways differ in their newest items.
	newest := len(f.gone) - 1
	for newest >= 0 && f.gone[newest] {
		newest--
	}
	if newest < 0 {
		return nil, errDamaged
	}
	var stored Stored
	err = x.record.ItemVectors(ctx, x.space, []int64{f.refs[newest].ID}, func(v Stored) error {
		stored = v
		return nil
	})
	if err == nil && (stored.Item != f.refs[newest] || !slices.Equal(stored.Vector.Values, f.values(newest))) {
		err = errDamaged
	}
	return lacking, err
}

// Scrub takes the vectors of deleted items off the disk, whichever model made them. It
// overwrites them in place, which needs no room, and removes a file that is mostly gone.
func (x *Index) Scrub(ctx context.Context) error {
	x.disk.Lock()
	defer x.disk.Unlock()
	defer x.dropUnlinked()
	return x.sweep(ctx, func(f *file) error {
		ids, err := x.items(ctx, f.header.scope)
		if err != nil {
			return err
		}
		switch f.keepOnly(ids); {
		case f.live == len(f.refs):
			return nil
		case f.live < x.minFiled/2:
			return errDropped
		}
		return f.erase(x.path(f.header.scope))
	})
}

// dropUnlinked lets go of the files that have lost their names, whose blocks a mapping would keep.
func (x *Index) dropUnlinked() {
	for _, s := range x.loaded() {
		_ = x.view(s, func(v *set) error { // which drops a scope that is damaged
			if v.file == nil {
				return nil
			}
			if info, err := os.Stat(x.path(s.id)); err != nil || !os.SameFile(info, v.file.info) {
				return errDamaged
			}
			return nil
		})
	}
}

// Verify compares each file with its checksums. It removes those that differ, to be made
// again when their scopes are next searched, and returns how many there were.
func (x *Index) Verify(ctx context.Context) (damaged int, err error) {
	x.disk.Lock()
	defer x.disk.Unlock()
	defer x.dropUnlinked()
	before, _ := os.ReadDir(x.dir) // sweep reports a failure
	err = x.sweep(ctx, func(f *file) error {
		rows := f.damagedRows()
		if len(rows) == 0 {
			return nil
		}
		// Those of deleted items have been erased.
		ids, err := x.items(ctx, f.header.scope)
		f.keepOnly(ids)
		if err == nil && slices.ContainsFunc(rows, func(row int) bool { return !f.gone[row] }) {
			return errDamaged
		}
		return err
	})
	after, _ := os.ReadDir(x.dir)
	return len(before) - len(after), err
}

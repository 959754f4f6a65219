package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/index/engine"
)

// Diagnose implements [server.Store].
func (s *storage) Diagnose(ctx context.Context) (engine.Diagnosis, error) {
	if s.bleve != nil {
		_ = s.bleve.Verify(ctx) // if that fails it is rebuilt, before it is compared
	}
	var notes []string
	if s.vectors != nil {
		if damaged, err := s.vectors.Verify(ctx); err != nil {
			return engine.Diagnosis{}, err
		} else if damaged > 0 {
			notes = append(notes, fmt.Sprintf("%d of the files of vectors had been damaged; their vectors were read from the record again", damaged))
		}
	}
	if s.qdrant != nil {
		var err error
		if notes, err = s.qdrant.Review(ctx); err != nil {
			notes = append(notes, "the shards in Qdrant were not checked: "+err.Error())
		}
	}
	d, err := s.engine.Diagnose(ctx)
	d.Notes = append(d.Notes, notes...)
	return d, err
}

// Backup implements [server.Store].
func (s *storage) Backup(ctx context.Context, w io.Writer) error {
	return withScratchFile(s.scratch, func(path string) error {
		if err := s.db.Backup(ctx, path); err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return sealed(w, file)
	})
}

// Restore fills the empty store that a configuration names from a backup. The caller
// must own the data folder, and no replica may be serving the store.
func Restore(ctx context.Context, c config.Config, backup io.Reader) error {
	return withScratchFile(scratchFolder(c), func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		size, err := io.Copy(file, backup)
		if err == nil {
			err = unseal(file, size)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		db, err := OpenRecord(ctx, c)
		if err != nil {
			return err
		}
		return errors.Join(db.Restore(ctx, path), db.Close())
	})
}

// withScratchFile calls f with a path in a private folder, which it then removes.
func withScratchFile(scratch string, f func(path string) error) error {
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return err
	}
	return errors.Join(f(filepath.Join(dir, "backup")), os.RemoveAll(dir))
}

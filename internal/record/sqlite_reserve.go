package record

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/fault"
)

const (
	// The reserve is a little larger than the record, within these and a quarter of the disk.
	minReserve, maxReserve = 4 << 20, 64 << 20
	// minFree is the least that a disk must have to count as not full.
	minFree = 1 << 20
	// fullFor is how long a write that did not fit counts against a disk that gains no room.
	fullFor = time.Minute
)

var errDiskFull = fault.Full.Errorf("the disk of the data folder is full, and nothing was written: delete something, or make room")

// A reserve is a file that takes up room, so that there is some when the disk is full.
// SQLite needs as much to delete a row as to write it, since both go through its log.
type reserve struct {
	path, record string // path is empty to keep none

	mu     sync.Mutex
	lent   bool      // to a write that is under way
	failed time.Time // when a write last did not fit
	left   int64     // what was free after that
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// survey returns what the reserve has and should have, and what is free beside it.
func (r *reserve) survey() (has, wanted, free int64) {
	size, free := diskSpace(r.record)
	if size <= 0 || r.path == "" {
		return 0, 0, maxReserve
	}
	wanted = sizeOf(r.record) / 4 * 5 &^ (minFree - 1) // in whole steps, so that it seldom grows
	return sizeOf(r.path), min(max(wanted, minReserve), maxReserve, size/4), free
}

// fill grows the file to its size, and reports whether there is room for writes beside it.
// If the disk is nearly full and the record has free pages, up to half is left for the log.
func (r *reserve) fill(hasFreePages func() bool) bool {
	has, wanted, free := r.survey()
	if has >= wanted {
		return free >= minFree
	}
	more := min(wanted-has, free)
	if free-more < wanted/2 && hasFreePages() {
		more = min(more, max(wanted/2-has, free-wanted/2, 0))
	}
	if file, err := os.OpenFile(r.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err == nil {
		// A file system may not store zeros. What does not fit is left for the next time.
		_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), more)
		_ = file.Close()
	}
	return free-more >= minFree
}

// isTight reports whether an urgent write may need the reserve.
func (r *reserve) isTight() bool {
	has, _, free := r.survey()
	return free < max(has, minFree) || time.Since(r.failed) < fullFor
}

// withRoom runs a write on the writer's connection. On a full disk it refuses that, or
// lends it the reserve if it is urgent.
func (s *sqlite) withRoom(ctx context.Context, write func(*sqliteConn) error) error {
	return s.writer.with(ctx, func(c *sqliteConn) error {
		q, r := querier{context.WithoutCancel(ctx), c}, s.reserve
		// What a deletion frees stays within the record, and later writes need only room for the log.
		hasFreePages := func() bool {
			var bytes int64
			return q.row(`SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size`)(&bytes) == nil && bytes >= minFree
		}
		r.mu.Lock()
		urgent := fault.IsUrgent(ctx)
		r.lent = urgent && r.isTight()
		lent, fits := r.lent, urgent || r.fill(hasFreePages)
		r.mu.Unlock()
		if !fits {
			return errDiskFull
		} else if lent {
			_ = os.Remove(r.path) // if it stays, the write says so
			emptyLog(q)
		}
		s.fitLog(q)
		err := explainSQLite(write(c))
		full := fault.Full.Is(err)
		if _, _, free := r.survey(); !lent && !full && free >= minFree {
			return err
		}
		emptyLog(q)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lent = false
		r.fill(hasFreePages)
		if full {
			_, _, r.left = r.survey()
			r.failed = time.Now()
		} else if lent && hasFreePages() {
			r.failed = time.Time{}
		}
		return err
	})
}

// emptyLog gives the write-ahead log's room back to the disk, unless a long read is using it.
func emptyLog(q querier) {
	_ = q.script(`PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE)`) // it only makes room
	_ = q.script(`PRAGMA busy_timeout = ` + busyTimeout)
}

// writable does not wait for the writer, which may be busy for long.
func (s *sqlite) writable() error {
	r := s.reserve
	r.mu.Lock()
	defer r.mu.Unlock()
	has, wanted, free := r.survey()
	if r.lent || has < wanted/2 {
		free -= wanted - has
	}
	if free < minFree || time.Since(r.failed) < fullFor && free < r.left+minFree {
		return errDiskFull
	}
	return nil
}

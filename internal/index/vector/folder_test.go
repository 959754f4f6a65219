package vector_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/winnow/winnow/internal/index/indextest"
	"github.com/winnow/winnow/internal/index/vector"
	"github.com/winnow/winnow/retrieve"
)

// A store has a file for scope 1, and a scope 2 that is too small for one.
type store struct {
	*countingRecord
	rng       *rand.Rand
	dir, path string
	vectors   map[int64][]float32
	index     *vector.Index
}

func newStore(t *testing.T, id string, seed uint64, size int) *store {
	s := &store{
		countingRecord: &countingRecord{Record: indextest.NewRecord(id)},
		rng:            rand.New(rand.NewPCG(seed, 1)), dir: t.TempDir(), vectors: map[int64][]float32{},
	}
	s.path = filepath.Join(s.dir, "1")
	s.add(2, 3)
	s.add(1, size)
	s.restart(t)
	check(t, s.index.Save(t.Context()))
	return s
}

func (s *store) add(scope retrieve.Scope, n int) (ids []int64) {
	for range n {
		v := make([]float32, 48)
		for i := range v {
			v[i] = float32(s.rng.NormFloat64() / math.Sqrt(48))
		}
		id := s.Add(retrieve.Item{Scope: scope}).ID
		s.Embed(id, v)
		s.vectors[id] = v
		ids = append(ids, id)
	}
	return ids
}

func (s *store) restart(t *testing.T) {
	t.Helper()
	s.read.Store(0)
	s.index = open(t, s.dir, s.countingRecord)
	s.check(t)
}

func (s *store) check(t *testing.T) {
	t.Helper()
	indextest.CheckVectors(t, s.Record, s.index)
}

func (s *store) files(t *testing.T) (names []string, contents []byte) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(s.dir, entry.Name()))
		check(t, err)
		names, contents = append(names, entry.Name()), append(contents, data...)
	}
	return names, contents
}

func (s *store) onDisk(t *testing.T, id int64) bool {
	_, contents := s.files(t)
	return bytes.Contains(contents, vector.Pack(s.vectors[id]).Bytes()[4:])
}

func TestAStartReadsOnlyWhatTheFileLacks(t *testing.T) {
	s := newStore(t, "a", 1, 100)
	if names, _ := s.files(t); len(names) != 1 {
		t.Errorf("the files are %q, and only one scope is large", names)
	}
	s.Remove(s.add(1, 10)[0])
	s.Remove(7)
	check(t, os.WriteFile(s.path+".new", []byte("what a kill left"), 0o600))
	s.restart(t)
	// Those are the small scope's, the new ones, and one that the file is checked by.
	if names, _ := s.files(t); s.read.Load() != 3+9+1 || len(names) != 1 {
		t.Errorf("%d vectors were read, and the files are %q", s.read.Load(), names)
	}
}

func TestNoDamageToAFileReachesAnAnswer(t *testing.T) {
	s := newStore(t, "a", 1, 20)
	_, whole := s.files(t)
	for round := range 150 {
		data := bytes.Clone(whole)
		switch at := s.rng.IntN(len(data)); round % 3 {
		case 0:
			data[at] ^= 1 << s.rng.IntN(8)
		case 1:
			clear(data[at/2 : at/2+512]) // a sector that was never written
		case 2:
			data = data[:at]
		}
		check(t, os.Remove(s.path))
		check(t, os.WriteFile(s.path, data, 0o600))
		if round%2 == 0 {
			s.restart(t)
		} else if damaged, err := s.index.Verify(t.Context()); damaged != 1 || err != nil {
			t.Fatalf("round %d: %d files were found damaged: %v", round, damaged, err)
		}
		_, err := s.index.Verify(t.Context())
		check(t, err)
		s.check(t)
		check(t, s.index.Save(t.Context()))
		if _, made := s.files(t); !bytes.Equal(made, whole) {
			t.Fatalf("round %d: the file was not made again", round)
		}
	}
}

func TestAFileMayBeCutShortWhileItIsMapped(t *testing.T) {
	s := newStore(t, "a", 1, 300)
	check(t, os.Truncate(s.path, 0))
	s.check(t)
}

func TestDamageIsNotCopiedToTheNextFile(t *testing.T) {
	s := newStore(t, "a", 1, 20)
	file, err := os.OpenFile(s.path, os.O_WRONLY, 0)
	check(t, err)
	defer file.Close()
	_, whole := s.files(t)
	_, err = file.WriteAt(bytes.Repeat([]byte{99}, 100), int64(len(whole)-200))
	check(t, err)
	s.add(1, 10)
	check(t, s.CatchUp(t.Context(), s.index, indextest.Tenant(1), 100))
	check(t, s.index.Save(t.Context()))
	s.restart(t)
}

func TestOnlyThisRecordsFilesAreUsed(t *testing.T) {
	for name, id := range map[string]string{"another record": "b", "a copy that went another way": "a"} {
		t.Run(name, func(t *testing.T) {
			s, other := newStore(t, "a", 1, 20), newStore(t, id, 2, 20)
			check(t, os.Rename(other.path, s.path))
			s.restart(t)
		})
	}
	t.Run("a later state of this one", func(t *testing.T) {
		s, later := newStore(t, "a", 1, 20), newStore(t, "a", 1, 30)
		check(t, os.Rename(later.path, s.path))
		open(t, s.dir, s.countingRecord)
		if names, _ := s.files(t); len(names) > 0 {
			t.Errorf("%q would be taken for the next items' vectors", names)
		}
	})
	t.Run("another model", func(t *testing.T) {
		s := newStore(t, "a", 1, 20)
		x := open(t, s.dir, s.countingRecord).InSpace("another")
		if n, err := x.Count(t.Context(), []retrieve.Scope{1}); n != 0 || err != nil {
			t.Errorf("it has %d vectors: %v", n, err)
		}
	})
}

func TestADeletedVectorLeavesTheDisk(t *testing.T) {
	s := newStore(t, "a", 1, 60)
	s.index.SetFree(0)
	ids, _ := s.ScopeItems(t.Context(), 1)
	s.rng.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for i, id := range ids {
		if i < 50 && !s.onDisk(t, id) {
			t.Fatalf("item %d is not in the file", id)
		}
		s.Remove(id)
		x := s.index
		if i%2 == 0 {
			x = open(t, s.dir, s.countingRecord) // which has loaded nothing
		}
		check(t, x.Scrub(t.Context()))
		if damaged, err := x.Verify(t.Context()); s.onDisk(t, id) || damaged > 0 || err != nil {
			t.Fatalf("item %d is still in the file, or %d files are damaged: %v", id, damaged, err)
		}
		s.check(t)
	}
	if names, _ := s.files(t); len(names) > 0 {
		t.Errorf("an empty scope has the files %q", names)
	}
}

func TestAFollowerThatIsBehindWritesNoDeletedVector(t *testing.T) {
	s := newStore(t, "a", 1, 20)
	added := s.add(1, 10)
	s.check(t)
	s.Remove(added[0])
	check(t, s.index.Save(t.Context()))
	if s.onDisk(t, added[0]) || !s.onDisk(t, added[1]) {
		t.Error("the new file must hold just the items that exist")
	}
}

func TestSearchesGoOnWithoutRoomForAFile(t *testing.T) {
	s := newStore(t, "a", 1, 20)
	s.add(1, 10)
	s.check(t)
	s.index.SetFree(1 << 20)
	if s.index.Save(t.Context()) == nil {
		t.Error("the record's last megabyte was taken")
	}
	s.check(t)
	s.restart(t)
}

func TestFilesAreWrittenWhileTheScopeChanges(t *testing.T) {
	s := newStore(t, "a", 1, 20)
	done := make(chan struct{})
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	defer close(done)
	upkeep.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			saved := s.index.Save(t.Context())
			scrubbed := s.index.Scrub(t.Context())
			if damaged, err := s.index.Verify(t.Context()); damaged > 0 || saved != nil || scrubbed != nil || err != nil {
				t.Errorf("%d damaged: %v, %v, %v", damaged, saved, scrubbed, err)
			}
		}
	})
	for range 60 {
		s.Churn(s.rng)
		s.check(t)
	}
}

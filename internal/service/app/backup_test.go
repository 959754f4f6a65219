package app_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/app"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func backupOfAZebra(t *testing.T) []byte {
	s := apptest.Start(t, apptest.Options{Config: config.Config{Embedding: config.Embedding{Model: config.NoModel}}})
	call(t, s, "ingest", putZebra)
	return drain(t, must(s.Operator().Backup(t.Context(), &winnowv1.BackupRequest{})).Recv)
}

func TestAnAlteredBackupIsRefused(t *testing.T) {
	t.Parallel()
	whole, c := backupOfAZebra(t), config.Config{Data: t.TempDir()}
	flipped := func(at int) []byte {
		data := bytes.Clone(whole)
		data[at] ^= 3
		return data
	}
	const format, seal = 63, 48 // where the format's number is, and how long the seal
	altered := [][]byte{
		nil, whole[:len(whole)-seal], whole[:len(whole)-1], append(bytes.Clone(whole), 0),
		bytes.ReplaceAll(whole, []byte("zebra"), []byte("cobra")),
		flipped(format), flipped(format)[:len(whole)-seal], flipped(len(whole) - 1), flipped(len(whole) - seal),
	}
	for rng := rand.New(rand.NewPCG(1, 2)); len(altered) < 40; {
		altered = append(altered, flipped(rng.IntN(len(whole))))
	}
	for i, data := range altered {
		if err := app.Restore(t.Context(), c, bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), "backup") {
			t.Fatalf("change %d: got %v", i, err)
		}
	}
	ok(t, app.Restore(t.Context(), c, bytes.NewReader(whole)))
}

func TestABackupOfFormat1IsCheckedAsFarAsItCanBe(t *testing.T) {
	t.Parallel()
	archive := must(zip.OpenReader("testdata/released/1.zip"))
	defer archive.Close()
	whole := must(fs.ReadFile(archive, "backup"))
	const page = 4096
	for name, data := range map[string][]byte{
		"cut short":   whole[:len(whole)-page],
		"lengthened":  append(bytes.Clone(whole), 0),
		"a page lost": slices.Concat(whole[:3*page], make([]byte, page), whole[4*page:]),
	} {
		if err := app.Restore(t.Context(), config.Config{Data: t.TempDir()}, bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), "backup") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAStoreThatWasOnlyReadTakesABackup(t *testing.T) {
	t.Parallel()
	c := config.Config{Data: t.TempDir(), FirstKey: releasedKey, Embedding: config.Embedding{Model: config.NoModel}}
	s := apptest.Start(t, apptest.Options{Config: c, Embedded: true})
	must(s.Operator().Doctor(t.Context(), &winnowv1.DoctorRequest{}))
	s.Shutdown()
	ok(t, app.Restore(t.Context(), c, bytes.NewReader(backupOfAZebra(t))))

	s = apptest.Start(t, apptest.Options{Config: c, Embedded: true})
	if hits := (question{Route: "search", Body: []byte(searchZebra), Path: "hits.#"}).ask(t, s); hits.Int() != 1 {
		t.Errorf("got %s hits", hits)
	}
}

package app

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"os"

	"github.com/winnow/winnow/internal/fault"
)

// A backup ends with a seal: sealMark, and the SHA-256 of all before it. SQLite ignores
// what follows its last page, so the backup is still a file that it can open.
const (
	sealMark = "Winnow's SHA-256"
	sealSize = len(sealMark) + sha256.Size
)

// sealed copies a record's file, and adds its seal.
func sealed(w io.Writer, record io.Reader) error {
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), record); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum([]byte(sealMark)))
	return err
}

// unseal checks a backup's seal, and cuts it off.
func unseal(file *os.File, size int64) error {
	seal := make([]byte, sealSize)
	body := size - int64(sealSize)
	if _, err := file.ReadAt(seal, body); err != nil || !bytes.HasPrefix(seal, []byte(sealMark)) {
		return checkUnsealed(file, size)
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, body)); err != nil {
		return err
	}
	if !bytes.Equal(sum.Sum([]byte(sealMark)), seal) {
		return fault.Invalid.Errorf("the backup is damaged or was altered: it does not match its checksum")
	}
	return file.Truncate(body)
}

// checkUnsealed lets by a backup of format 1, which had no seal, if it is as long as its header says.
func checkUnsealed(file *os.File, size int64) error {
	var header struct { // https://sqlite.org/fileformat2.html#the_database_header
		Magic    [16]byte
		PageSize uint16
		_        [10]byte
		Pages    uint32
		_        [28]byte
		Format   uint32
	}
	err := binary.Read(io.NewSectionReader(file, 0, size), binary.BigEndian, &header)
	switch {
	case err != nil || string(header.Magic[:]) != "SQLite format 3\x00" || header.Format == 0:
		return fault.Invalid.Errorf("the file is not a backup of Winnow's")
	case header.Format > 1:
		return fault.Invalid.Errorf(`the backup has no checksum at its end: it was cut short or altered, or was not made by "winnow backup"`)
	case size != int64(header.PageSize)*int64(header.Pages):
		return fault.Invalid.Errorf("the backup is damaged: it has %d bytes, and should have %d", size, int64(header.PageSize)*int64(header.Pages))
	}
	return nil
}

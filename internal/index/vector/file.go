package vector

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/blevesearch/mmap-go"

	"github.com/winnow/winnow/retrieve"
)

// errDamaged means that a file is not as it was written, or is not this record's.
var errDamaged = errors.New("a file of vectors is damaged")

// magic names the layout. Numbers are stored as the machine holds them, so it
// also tells a file from a machine of another kind.
const magic = 0x77_6e_76_65_63_01_00_00 | uint64(unsafe.Sizeof(retrieve.Ref{}))

// maxDims keeps the sizes in a damaged header from overflowing.
const maxDims = 1 << 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A header begins a file. The columns of its layout follow, each in order of id.
type header struct {
	sum           uint64 // of the rest of the header, the refs and the mean, which never change
	magic         uint64
	origin, space [sha256.Size]byte
	scope         retrieve.Scope
	rows, dims    int64
}

// A column holds so many bytes for each row.
type column struct{ start, width int64 }

func (c column) at(row int) int64 { return c.start + int64(row)*c.width }

type layout struct {
	refs, bits, scales, sums, values column
	mean, size                       int64
}

// layout puts the widest numbers first, so that all are aligned.
func (h *header) layout() (l layout) {
	l.size = int64(unsafe.Sizeof(*h))
	next := func(width int64) column {
		c := column{l.size, width}
		l.size += h.rows * width
		return c
	}
	l.refs = next(int64(unsafe.Sizeof(retrieve.Ref{})))
	l.bits = next(8 * ((h.dims + 63) / 64))
	l.mean = l.size
	l.size += 4 * h.dims
	l.scales, l.sums, l.values = next(4), next(4), next(h.dims)
	return l
}

func (h *header) bytes() []byte { return bytesOf(unsafe.Slice(h, 1)) }

func (h *header) checksum(refs []retrieve.Ref, mean []float32) uint64 {
	sum := crc32.Checksum(h.bytes()[unsafe.Sizeof(h.sum):], castagnoli)
	return uint64(crc32.Update(crc32.Update(sum, castagnoli, bytesOf(refs)), castagnoli, bytesOf(mean)))
}

// rowSum is a row's own checksum. One row can then be erased, or lost to a torn
// write, and leave the others good.
func rowSum(id int64, v Packed, bits []uint64) uint32 {
	sum := crc32.Update(uint32(id)^math.Float32bits(v.Scale), castagnoli, bytesOf(v.Values))
	return crc32.Update(sum, castagnoli, bytesOf(bits))
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func sliceAt[T any](data []byte, start, n int64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&data[start])), n)
}

// A file is a table whose columns are mapped, and only ever read. All use of it is
// within [guard].
type file struct {
	table
	header header
	info   fs.FileInfo
	data   mmap.MMap
	bits   sketch // which the table has too, if it is large
	sums   []uint32
	live   int // how many rows are not gone
}

// guard calls f, which may read a mapping whose file has been cut short, or is on a failing disk.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, fault := cause.(interface{ Addr() uintptr }); fault {
			err = errDamaged
		} else if cause != nil {
			panic(cause)
		}
	}()
	return f()
}

// mapFile checks all of a file but its rows.
func mapFile(path string) (*file, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	f := new(file)
	if f.info, err = opened.Stat(); err != nil {
		return nil, err
	}
	h := &f.header
	_, err = opened.ReadAt(h.bytes(), 0)
	l := h.layout()
	if err != nil || h.magic != magic || h.rows < 1 || h.rows > math.MaxInt32 || h.dims < 1 || h.dims > maxDims || l.size != f.info.Size() {
		return nil, errDamaged
	}
	if f.data, err = mmap.MapRegion(opened, int(l.size), mmap.RDONLY, 0, 0); err != nil {
		return nil, err
	}
	f.live = int(h.rows)
	f.sums = sliceAt[uint32](f.data, l.sums.start, h.rows)
	f.bits = sketch{
		mean: sliceAt[float32](f.data, l.mean, h.dims), words: int(l.bits.width / 8),
		bits: sliceAt[uint64](f.data, l.bits.start, h.rows*l.bits.width/8),
	}
	f.table = table{
		dims: int(h.dims), gone: make([]bool, h.rows),
		blocks: slices.Collect(slices.Chunk(sliceAt[int8](f.data, l.values.start, h.rows*h.dims), blockRows*int(h.dims))),
		scales: sliceAt[float32](f.data, l.scales.start, h.rows),
		refs:   sliceAt[retrieve.Ref](f.data, l.refs.start, h.rows),
	}
	if h.rows >= minSketched {
		f.sketch = &f.bits
	}
	if err := guard(f.checkHeader); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) close() {
	if f != nil {
		_ = f.data.Unmap() // nothing was written through it
	}
}

func (f *file) checkHeader() error {
	if *(*header)(unsafe.Pointer(&f.data[0])) != f.header || f.header.checksum(f.refs, f.bits.mean) != f.header.sum {
		return errDamaged
	}
	return nil
}

func (f *file) intact(row int) bool {
	return f.sums[row] == rowSum(f.refs[row].ID, f.vector(row), f.bits.bits[row*f.bits.words:][:f.bits.words])
}

// damagedRows returns those that are in use and do not match their checksums.
func (f *file) damagedRows() (rows []int) {
	for row, gone := range f.gone {
		if !gone && !f.intact(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// find returns the row of an item, unless it is gone.
func (f *file) find(id int64) (row int, ok bool) {
	if f == nil {
		return 0, false
	}
	row, ok = slices.BinarySearchFunc(f.refs, id, func(ref retrieve.Ref, id int64) int { return cmp.Compare(ref.ID, id) })
	return row, ok && !f.gone[row]
}

func (f *file) hide(row int) {
	if !f.gone[row] {
		f.gone[row] = true
		f.live--
	}
}

// keepOnly hides the rows of all but some items, which are in order, and returns those that it lacks.
func (f *file) keepOnly(ids []int64) (lacking []int64) {
	for row := range f.refs {
		id := f.refs[row].ID
		for ; len(ids) > 0 && ids[0] < id; ids = ids[1:] {
			lacking = append(lacking, ids[0])
		}
		if len(ids) > 0 && ids[0] == id && !f.gone[row] {
			ids = ids[1:]
		} else {
			f.hide(row)
		}
	}
	return append(lacking, ids...)
}

// erase overwrites what the hidden rows hold of their vectors.
func (f *file) erase(path string) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer out.Close()
	l := f.header.layout()
	zeros := make([]byte, blockRows*max(l.values.width, l.bits.width))
	for first := 0; first < len(f.gone); first++ {
		end := first
		for end < len(f.gone) && f.gone[end] && end-first < blockRows {
			end++
		}
		if end == first {
			continue
		}
		for _, c := range []column{l.bits, l.scales, l.sums, l.values} {
			if held := f.data[c.at(first):c.at(end)]; !slices.Equal(held, zeros[:len(held)]) {
				if _, err := out.WriteAt(zeros[:len(held)], c.at(first)); err != nil {
					return err
				}
			}
		}
		first = end - 1
	}
	return out.Sync()
}

package vector

// FileFrom makes scopes of n vectors large enough for a file.
func (x *Index) FileFrom(n int) { x.minFiled = n }

// SetFree says how much room the disk has.
func (x *Index) SetFree(bytes int64) {
	x.freeBytes = func(string) (int64, bool) { return bytes, true }
}

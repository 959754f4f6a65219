//go:build linux || darwin

package vector

import "syscall"

func freeBytes(dir string) (free int64, known bool) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err == nil //nolint:unconvert // its type differs between systems
}

//go:build linux || darwin

package record

import "syscall"

// diskSpace returns the size of the disk that holds a file and what is free of it, or zeros if it does not say.
func diskSpace(path string) (size, free int64) {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil {
		return 0, 0
	}
	return int64(disk.Blocks * uint64(disk.Bsize)), int64(disk.Bavail * uint64(disk.Bsize))
}

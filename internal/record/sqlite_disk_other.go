//go:build !linux && !darwin

package record

func diskSpace(string) (size, free int64) { return 0, 0 }

//go:build !linux && !darwin

package vector

func freeBytes(string) (free int64, known bool) { return 0, false }

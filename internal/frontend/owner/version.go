package owner

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

// release is the version that packaging/build.py gives to the linker.
var release string

// Version names this build. A release or a clean commit goes by its module
// version; any other build also gets a mark that changes with its code.
func Version() string {
	if release != "" {
		return release
	}
	version := "devel"
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		version = info.Main.Version
		if !strings.HasSuffix(version, "+dirty") {
			return version
		}
	}
	exe, err := os.Executable()
	if err != nil {
		return version
	}
	sum := sha256.Sum256(buildID(exe))
	return fmt.Sprintf("%s.%x", version, sum[:4])
}

// buildID identifies a program without reading all of it: by the linker's own
// hash where that is at hand, since it survives a copy and a rebuild.
func buildID(exe string) []byte {
	if f, err := elf.Open(exe); err == nil {
		defer f.Close()
		if note := f.Section(".note.go.buildid"); note != nil {
			if id, err := note.Data(); err == nil {
				return id
			}
		}
	}
	info, err := os.Stat(exe)
	if err != nil {
		return nil
	}
	return fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
}

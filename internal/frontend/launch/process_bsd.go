//go:build unix && !linux

package launch

import "syscall"

// endWithParent asks for nothing, since only Linux can end a process with its parent.
func endWithParent() *syscall.SysProcAttr { return nil }

package launch

import "syscall"

// endWithParent keeps the agent from outliving its gateway, should this process be killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

//go:build unix

package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runProcess runs a program on this process's terminal and in its process group, so that a
// shell takes the two for one job.
func runProcess(path string, args, env []string) (exitCode int, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2)
	defer close(signals)
	defer signal.Stop(signals)

	cmd := exec.Command(path, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = endWithParent()
	runtime.LockOSThread() // to Linux, the parent is the thread
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			// The terminal sends these two to the whole job, and the program must not get them twice.
			if typed := s == unix.SIGINT || s == unix.SIGQUIT; !typed || !inForeground() {
				_ = cmd.Process.Signal(s) // it may have just exited
			}
		}
	}()
	return wait(cmd.Process.Pid)
}

// wait returns a child's exit code, as a shell gives it.
func wait(pid int) (int, error) {
	const signalled = 128
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case status.Exited():
			return status.ExitStatus(), nil
		case status.Signaled():
			return signalled + int(status.Signal()), nil
		case inForeground():
			// It has suspended itself, and the shell takes the terminal back only if this process does too.
			_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
		}
	}
}

// inForeground reports whether this process's job has the terminal.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

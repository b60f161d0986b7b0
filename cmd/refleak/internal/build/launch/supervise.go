package launch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// attach runs cmd in our place, with the mailbox at its disposal, and one more variable.
func (s *Session) attach(cmd *exec.Cmd, stdout io.Writer, variable string) (int, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, os.Stderr
	cmd.Env = slices.Concat(cmd.Environ(), s.mailbox.Environ(), []string{variable})
	cmd.WaitDelay = time.Second // a process that a test has left running may keep the pipe to stdout open
	return s.supervise(cmd)
}

// echoTime is how long a signal gets to reach the program without our help.
const echoTime = 150 * time.Millisecond

// supervise runs cmd, passes signals on to it, and returns its exit status as a shell would.
func (s *Session) supervise(cmd *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 16)
	for _, sig := range forwarded {
		if !signal.Ignored(sig) { // as under nohup; the program inherits that
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()

	var heard int64
	for {
		select {
		case err := <-done:
			return exitStatus(cmd, err)
		case sig := <-signals:
			// Ctrl-C goes to the whole process group, and kill to us alone. A
			// second copy would cut many programs' orderly shutdown short.
			noted := sig == syscall.SIGINT || sig == syscall.SIGTERM
			if !noted || !s.awaitSignal(heard+1) {
				_ = cmd.Process.Signal(sig) // it may have exited
			}
			if noted && s.awaitSignal(heard+1) {
				heard = s.mailbox.Signals()
			}
		}
	}
}

// awaitSignal reports whether the program gets its n'th signal within echoTime.
func (s *Session) awaitSignal(n int64) bool {
	for deadline := time.Now().Add(echoTime); time.Now().Before(deadline); time.Sleep(echoTime / 30) {
		if s.mailbox.Signals() >= n {
			return true
		}
	}
	return false
}

func exitStatus(cmd *exec.Cmd, err error) (int, error) {
	if _, exited := errors.AsType[*exec.ExitError](err); !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

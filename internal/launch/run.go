package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/refleak/refleak/internal/gocmd"
)

// ErrBuild means that the go command has already said what does not compile.
var ErrBuild = errors.New("the build failed")

// Run builds the main package, runs it, and returns its exit status.
func (s *Session) Run() (int, error) {
	main, err := s.mainPackage()
	if err != nil {
		return 0, err
	}
	program := filepath.Join(s.dir, "exe", filepath.Base(main.Dir)+s.env.GOEXE)
	flags := append(s.invocation.Flags.Without("exec"), gocmd.Flag{Name: "o", Value: program})
	if _, set := s.given.Last("buildvcs"); !set {
		flags = append(flags, gocmd.Flag{Name: "buildvcs", Value: "false"}) // as go run has it
	}
	build := s.goCommand("build", flags, s.invocation.Packages...)
	build.Stdout, build.Stderr = os.Stdout, os.Stderr
	if status, err := s.supervise(build); err != nil {
		return 0, err
	} else if status != 0 {
		return 0, ErrBuild
	}

	runner, _ := s.given.Last("exec")
	line, err := gocmd.Split(runner)
	if err != nil {
		return 0, fmt.Errorf("-exec: %w", err)
	}
	line = slices.Concat(line, []string{program}, s.invocation.Rest)
	return s.attach(exec.Command(line[0], line[1:]...), true)
}

func (s *Session) mainPackage() (*gocmd.Package, error) {
	named := slices.DeleteFunc(slices.Clone(s.packages), func(p *gocmd.Package) bool { return p.DepOnly })
	switch {
	case len(named) != 1:
		return nil, fmt.Errorf("%s matches %d packages, but only one can run", strings.Join(s.invocation.Packages, " "), len(named))
	case named[0].Name != "main":
		return nil, fmt.Errorf("package %s is not a main package", named[0].ImportPath)
	}
	return named[0], nil
}

// Test runs go test and returns its exit status. Status 1 stands both for a
// failed test and for a failed build; CheckBuild tells which.
func (s *Session) Test() (int, error) {
	flags := s.invocation.Flags
	if _, set := s.given.Last("count"); !set {
		// A cached pass runs nothing, and so reports nothing. Any -count rules it out.
		flags = append(slices.Clip(flags), gocmd.Flag{Name: "count", Value: "1"})
	}
	return s.attach(s.goCommand("test", flags, slices.Concat(s.invocation.Packages, s.invocation.Rest)...), false)
}

// CheckBuild returns ErrBuild if a package or its tests do not compile. After Test, the build is cached.
func (s *Session) CheckBuild() error {
	flags := s.invocation.Flags.Only(slices.Concat(graphFlags, compileFlags)...)
	if s.goCommand("list", flags, slices.Concat([]string{"-export", "-test", "-buildvcs=false"}, s.invocation.Packages)...).Run() != nil {
		return ErrBuild
	}
	return nil
}

// attach runs cmd in our place, with the mailbox at its disposal.
func (s *Session) attach(cmd *exec.Cmd, signals bool) (int, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(cmd.Environ(), s.mailbox.Environ(signals)...)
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
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

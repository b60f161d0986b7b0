//go:build unix

package toolexec

import "syscall"

// become is run in this very process, where the system allows it.
func (t tool) become() (int, error) {
	cmd := t.command()
	_ = syscall.Exec(cmd.Path, cmd.Args, cmd.Env) // it returns only if it cannot
	return t.run()
}

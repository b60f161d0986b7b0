//go:build !unix

package toolexec

func (t tool) become() (int, error) { return t.run() }

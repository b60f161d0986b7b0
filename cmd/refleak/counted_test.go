package main

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["counted"] = scriptCounted }

// scriptCounted, "counted PACKAGE FILE", writes a file with an ordinary counted type.
func scriptCounted(ts *testscript.TestScript, _ bool, args []string) {
	name := ts.MkAbs(args[1])
	ts.Check(os.MkdirAll(filepath.Dir(name), 0o777))
	ts.Check(os.WriteFile(name, []byte("package "+args[0]+countedSource), 0o666))
}

const countedSource = `

import "sync/atomic"

type Buf struct {
	refs atomic.Int32
	Data []byte
}

func New() *Buf {
	b := &Buf{Data: make([]byte, 8)}
	b.refs.Store(1)
	return b
}

func (b *Buf) Retain() { b.refs.Add(1) }

func (b *Buf) Release() {
	if b.refs.Add(-1) == 0 {
		b.Data = nil
	}
}
`

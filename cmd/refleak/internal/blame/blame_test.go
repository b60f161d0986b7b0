package blame

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
)

// A comment names each line that a stack below goes through.
const source = `package p

import "example.com/unknown"

type Buf struct{ refs int; child *Buf }
type Handle struct{ buf *Buf }
type Bufs []*Buf

func New() *Buf { return &Buf{refs: 1} } // New

func (b *Buf) Retain() { b.refs++ } // Retain

func (s Bufs) Retain() {
	for _, b := range s {
		b.Retain() // Bufs.Retain
	}
}

func second() (n int, b *Buf) {
	b = New() // second
	return
}

func useSecond() *Buf {
	n, b := second() // useSecond
	unknown.Use(n)
	return b
}

func useFirst() int {
	n, b := second() // useFirst
	unknown.Use(b)
	return n
}

func collect() (Bufs, error) {
	var all Bufs
	all = append(all, unknown.Cast(nil), New()) // collect
	return all, nil
}

func wrap(b *Buf) Handle {
	b.Retain() // wrap
	return Handle{buf: b}
}

func adopt(b *Buf) *Buf {
	b.Retain() // adopt
	return &Buf{refs: 1, child: b}
}

func shadow(big bool) *Buf {
	if big {
		b := New() // shadow
		unknown.Use(b)
	}
	b := New()
	return b
}

func temporary() *Buf { return adopt(New()) } // temporary

func risky(fail bool) *Buf {
	b := New() // risky
	unknown.Use(b)
	if fail {
		return nil
	}
	return b
}

func careful() {
	b := risky(true) // careful
	defer b.Release()
}

func open() (*Buf, error) {
	b := New() // open
	unknown.Use(b)
	if err := unknown.Check(); err != nil {
		return nil, err
	}
	return b, nil
}

func rejected() {
	_, err := open() // rejected
	unknown.Use(err)
}

func load(h *Handle) {
	h.buf = New() // load
}

func loadVia(n int, h *Handle) {
	unknown.Use(n)
	load(h) // loadVia
}

func loaded() {
	var h Handle
	loadVia(1, &h) // loaded
}

type Outer struct{ Buf }

func outer() *Outer {
	o := &Outer{}
	start(8, &o.Buf) // outer
	return o
}

func careless() {
	unknown.Use(risky(false)) // careless
}

func start(size int, b *Buf) {
	b.refs++ // start
	unknown.Use(size)
}

func started() *Buf {
	b := new(Buf)
	start(8, b) // started
	return b
}

func (h *Handle) lend() *Buf {
	h.buf = New() // lend
	return h.buf
}

func top() {
	unknown.Use(unknown.Any()) // top
}
`

func TestChoose(t *testing.T) {
	name := filepath.Join(t.TempDir(), "p.go")
	require.NoError(t, os.WriteFile(name, []byte(source), 0o666))
	frames := map[string]report.Frame{"missing": {Function: "q.missing", File: "missing.go", Line: 1}}
	for i, line := range strings.Split(source, "\n") {
		if _, function, ok := strings.Cut(line, " // "); ok {
			frames[function] = report.Frame{Function: "p." + function, File: filepath.ToSlash(name), Line: i + 1}
		}
	}
	chooser := New(map[string]bool{"p.Buf": true, "p.Outer": true})
	for _, f := range frames {
		chooser.Expect(f)
	}
	// The frame to choose is in brackets.
	for _, stack := range []string{
		"New [top]",
		"[New]",
		"New [missing] top",
		"Retain Bufs.Retain [top]",
		"New second useSecond [top]",
		"New second [useFirst] top",
		"New collect [top]",
		"Retain wrap [top]",
		"Retain [adopt] top",
		"New [shadow] top",
		"start started [top]",
		"start outer [top]",
		"New [open] rejected top",
		"New [lend] top",
		"New load loadVia [loaded] top",
		"New [temporary] top",
		"New [risky] careful top",
		"New risky [careless] top",
	} {
		var whole []report.Frame
		var want int
		for i, function := range strings.Fields(stack) {
			if function[0] == '[' {
				want = i
			}
			require.Contains(t, frames, strings.Trim(function, "[]"))
			whole = append(whole, frames[strings.Trim(function, "[]")])
		}
		assert.Equal(t, want, chooser.choose(whole, !strings.HasPrefix(stack, "Retain")), stack)
	}
}

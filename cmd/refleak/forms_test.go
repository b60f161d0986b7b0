package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
)

// A form is one way to write a count. In its parts, x is the object, T its type, and N an amount.
type form struct {
	name   string
	fields string
	more   string // declarations
	// literal is the count's element in a literal, if it can be set there.
	literal string
	// start sets the count to one, and last lowers it and reports whether that was the last reference.
	start, raise, add, last string
	// atomic says that it needs no lock, and copyable that a copy of the struct has a count of its own.
	atomic, copyable bool
}

var forms = []form{
	{name: "plain", fields: "refs int", literal: "refs: 1", start: "x.refs = 1", raise: "x.refs++", add: "x.refs += N",
		last: "x.refs--; x.refs == 0", copyable: true},
	{name: "sum", fields: "refs uint16", literal: "refs: 1", start: "x.refs, x.data = 1, nil", raise: "x.refs = x.refs + 1", add: "x.refs = x.refs + N",
		last: "x.refs -= 1; x.refs == 0", copyable: true},
	{name: "method", fields: "refs atomic.Int32", start: "x.refs.Store(1)", raise: "x.refs.Add(1)", add: "x.refs.Add(N)",
		last: "x.refs.Add(-1) == 0", atomic: true, copyable: true},
	{name: "function", fields: "refs int64", literal: "refs: 1", start: "atomic.StoreInt64(&x.refs, 1)", raise: "atomic.AddInt64(&x.refs, 1)",
		add: "atomic.AddInt64(&x.refs, N)", last: "atomic.AddInt64(&x.refs, -1) == 0", atomic: true, copyable: true},
	{name: "unsigned", fields: "refs atomic.Uint64", start: "x.refs.Swap(1)", raise: "x.refs.Add(1)", add: "x.refs.Add(N)",
		last: "x.refs.Add(^uint64(0)) == 0", atomic: true, copyable: true},
	{name: "exchange", fields: "refs atomic.Int64", start: "x.refs.Store(1)", add: "x.refs.Add(N)", last: "x.refs.Add(-1) == 0",
		raise: "for { if n := x.refs.Load(); x.refs.CompareAndSwap(n, n+1) { return } }", atomic: true, copyable: true},
	{name: "shortcut", fields: "refs int32", literal: "refs: 1", start: "x.refs = 1", raise: "atomic.AddInt32(&x.refs, 1)", add: "atomic.AddInt32(&x.refs, N)",
		last: "atomic.LoadInt32(&x.refs) == 1 || atomic.AddInt32(&x.refs, -1) == 0", atomic: true, copyable: true},
	{name: "lookalike", fields: "refs syncx.Int32", start: "x.refs.Store(1)", raise: "x.refs.Add(1)", add: "x.refs.Add(N)",
		last: "x.refs.Add(-1) == 0", atomic: true, copyable: true},
	{name: "lockedlookalike", fields: "refs syncx.Locked", start: "x.refs.Store(1)", raise: "x.refs.Inc()", add: "x.refs.Add(N)",
		last: "x.refs.Add(-1) == 0", atomic: true, copyable: true},
	{name: "embedded", fields: "Theader", more: "type Theader struct{ tag byte; refs int32 }", literal: "Theader: Theader{refs: 1}",
		start: "x.refs = 1", raise: "x.refs++", add: "x.refs += N", last: "x.refs--; x.refs == 0", copyable: true},
	{name: "anonymous", fields: "atomic.Int32", start: "x.Store(1)", raise: "x.Add(1)", add: "x.Add(N)",
		last: "x.Add(-1) == 0", atomic: true, copyable: true},
	{name: "owntype", fields: "refs Tcount", literal: "refs: 1", start: "x.refs.init()", raise: "x.refs.acquire()", add: "x.refs.add(N)",
		last: "x.refs.release()", atomic: true, copyable: true, more: `type Tcount int32
			func (c *Tcount) init() { *c = 1 }
			func (c *Tcount) add(n int32) { atomic.AddInt32((*int32)(c), n) }
			func (c *Tcount) acquire() { atomic.AddInt32((*int32)(c), 1) }
			func (c *Tcount) release() bool { return atomic.AddInt32((*int32)(c), -1) == 0 }`},
	{name: "lent", fields: "refs int32", literal: "refs: 1", start: "Tset(&x.refs)", raise: "x.refs++", add: "p := &x.refs; *p += N",
		last: "x.refs--; x.refs == 0", more: "func Tset(n *int32) { *n = 1 }", copyable: true},
	{name: "pointer", fields: "refs *atomic.Int32", start: "x.refs = new(atomic.Int32); x.refs.Store(1)", raise: "x.refs.Add(1)", add: "x.refs.Add(N)",
		last: "x.refs.Add(-1) == 0", atomic: true},
	{name: "shifted", fields: "extraRefs atomic.Int32", start: "x.extraRefs.Store(0)", raise: "x.extraRefs.Add(1)", add: "x.extraRefs.Add(N)",
		last: "x.extraRefs.Add(-1) == -1", atomic: true},
}

const lookAlikes = `package syncx

import ("sync"; "sync/atomic")

type Int32 struct{ v int32 }

func (i *Int32) Load() int32       { return atomic.LoadInt32(&i.v) }
func (i *Int32) Store(n int32)     { atomic.StoreInt32(&i.v, n) }
func (i *Int32) Add(n int32) int32 { return atomic.AddInt32(&i.v, n) }

type Locked struct { mu sync.Mutex; v int }

func (l *Locked) Load() int     { l.mu.Lock(); defer l.mu.Unlock(); return l.v }
func (l *Locked) Store(n int)   { l.mu.Lock(); defer l.mu.Unlock(); l.v = n }
func (l *Locked) Add(n int) int { l.mu.Lock(); defer l.mu.Unlock(); l.v += n; return l.v }
func (l *Locked) Inc()          { l.Add(1) }
`

// header starts a file of the package that may use any form.
func header(pkg string) string {
	return "package " + pkg + `; import ("sync/atomic"; "example.com/m/syncx"); var _ atomic.Bool; var _ syncx.Int32` + "\n"
}

// declare returns the type and its methods. The last release runs free.
func (f form) declare(free string) string {
	return "type T struct { id int; " + f.fields + "; data []byte }\n" + f.more +
		"\nfunc (x *T) Retain() { " + f.raise + " }\nfunc (x *T) Release() { if " + f.last + " { " + free + " } }\n"
}

// writeModule writes the files as example.com/m, which has package syncx too.
func writeModule(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir = t.TempDir()
	files["go.mod"], files["syncx/syncx.go"] = "module example.com/m\n\ngo 1.26\n", lookAlikes
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

// outputOf returns what the command prints on standard output. It must exit with 0 or 1.
func outputOf(t *testing.T, dir string, line ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, _ := cmd.Output()
	require.Contains(t, []int{exitClean, exitFindings}, cmd.ProcessState.ExitCode(), stderr.String())
	return string(out)
}

func runReportOf(t *testing.T, dir string, flags ...string) (r report.Report, stdout string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.json")
	stdout = outputOf(t, dir, slices.Concat([]string{"refleak", "run", "-o", file}, flags, []string{"."})...)
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &r))
	return r, stdout
}

// Inference, the rewriter, blame and vet all have to know a form, or one of them passes a leak that another finds.
func TestEveryPartKnowsEveryForm(t *testing.T) {
	t.Parallel()
	const uses = `func NewT() *T { x := new(T); START; x.data = make([]byte, 8); return x }
		func TUse() {
			kept := NewT()
			defer kept.Release()
			kept.Retain()
			kept.Release()
			lost := NewT() // leaks
			lost.id++
		}`
	files, main := map[string]string{}, "package main\nfunc main() {\n"
	lines := map[string]int{}
	for _, f := range forms {
		text := named(header("main")+f.declare("x.data = nil")+strings.Replace(uses, "START", f.start, 1), "T"+f.name)
		before, _, _ := strings.Cut(text, "// leaks")
		files[f.name+".go"], lines[f.name], main = text, 1+strings.Count(before, "\n"), main+"T"+f.name+"Use()\n"
	}
	files["main.go"] = main + "}\n"
	dir := writeModule(t, files)

	explained, vetted := outputOf(t, dir, "refleak", "explain", "."), outputOf(t, dir, "refleak", "vet", ".")
	r, _ := runReportOf(t, dir)
	assert.Empty(t, r.Unchecked)
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			place := fmt.Sprint(f.name, ".go:", lines[f.name])
			assert.Regexp(t, `type example.com/m.T`+f.name+`: .*acquire Retain.*release Release`, explained, "inference")
			var found []string
			for _, s := range r.Sites {
				if filepath.Base(s.File) == f.name+".go" {
					found = append(found, fmt.Sprint(s.Verdict, " ", s.Count, " ", s.Place()))
				}
			}
			assert.Equal(t, []string{"lost 1 " + place}, found, "the rewriter and blame")
			assert.Equal(t, []string{place}, regexp.MustCompile(`(?m)^`+f.name+`\.go:\d+`).FindAllString(vetted, -1), "vet")
		})
	}
}

var placeholder = regexp.MustCompile(`\b(New)?T([a-z][a-z]*|Use)?\b`)

// named gives the type T, and each name made from it, another name.
func named(text, name string) string { return placeholder.ReplaceAllString(text, "${1}"+name+"${2}") }

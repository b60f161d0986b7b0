package instrument

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// An editor changes a file's text without moving anything to another line.
// Outer expressions must be edited before the ones inside them.
type editor struct {
	file  *token.File
	src   []byte
	edits []edit
	tail  []string // declarations to append
}

type edit struct {
	start, end int
	text       string
	// rank orders edits at one offset: closings, inner first, then openings, outer first.
	rank int
}

func (e *editor) text(n ast.Node) string {
	return string(e.src[e.file.Offset(n.Pos()):e.file.Offset(n.End())])
}

// replace puts text in place of the range, followed by the range's line breaks.
func (e *editor) replace(from, to token.Pos, text string) {
	start, end := e.file.Offset(from), e.file.Offset(to)
	text += strings.Repeat("\n", bytes.Count(e.src[start:end], []byte("\n")))
	e.edits = append(e.edits, edit{start, end, text, len(e.edits) + 1})
}

func (e *editor) before(n ast.Node, text string) { e.replace(n.Pos(), n.Pos(), text) }

func (e *editor) after(n ast.Node, text string) {
	end := e.file.Offset(n.End())
	e.edits = append(e.edits, edit{end, end, text, -len(e.edits) - 1})
}

// prepend makes statement the first of the block.
func (e *editor) prepend(block *ast.BlockStmt, statement string) {
	e.replace(block.Lbrace+1, block.Lbrace+1, " "+statement+";")
}

func (e *editor) wrap(n ast.Node, opening, closing string) {
	e.before(n, opening)
	e.after(n, closing)
}

// result returns the edited text, under a directive that keeps the file's name.
func (e *editor) result() []byte {
	slices.SortFunc(e.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.rank-b.rank) })
	out := bytes.NewBufferString("//line " + e.file.Name() + ":1:1\n")
	done := len(e.src) - len(bytes.TrimPrefix(e.src, []byte("\ufeff"))) // legal only as the first bytes
	for _, edit := range e.edits {
		out.Write(e.src[done:edit.start])
		out.WriteString(edit.text)
		done = edit.end
	}
	out.Write(e.src[done:])
	for _, decl := range e.tail {
		out.WriteString("\n" + decl + "\n")
	}
	return out.Bytes()
}

package vet

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"

	"github.com/refleak/refleak/internal/vetrecord"
)

// describe fills in each finding's Function and Code. The findings are sorted by file.
func describe(findings []vetrecord.Finding) {
	var src source
	for i := range findings {
		f := &findings[i]
		if f.File != src.name {
			src = readSource(f.File)
		}
		if f.Line >= 1 && f.Line <= len(src.lines) {
			f.Code = strings.TrimSpace(src.lines[f.Line-1])
		}
		if name := src.declarationAt(f.Line); name != "" {
			f.Function = f.Package + "." + name
		}
	}
}

// A source is empty if its file is not Go: a //line comment can name any file.
type source struct {
	name   string
	lines  []string
	fset   *token.FileSet
	syntax *ast.File
}

func readSource(name string) source {
	src := source{name: name, fset: token.NewFileSet()}
	if !strings.HasSuffix(name, ".go") {
		return src
	}
	if content, err := os.ReadFile(name); err == nil {
		if syntax, err := parser.ParseFile(src.fset, name, content, parser.SkipObjectResolution); err == nil {
			src.syntax, src.lines = syntax, strings.Split(string(content), "\n")
		}
	}
	return src
}

// declarationAt names the function or type whose declaration covers a line.
func (s source) declarationAt(line int) string {
	if s.syntax == nil {
		return ""
	}
	covers := func(n ast.Node) bool {
		return s.fset.Position(n.Pos()).Line <= line && line <= s.fset.Position(n.End()).Line
	}
	for _, decl := range s.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if covers(decl) {
				return receiverPrefix(decl) + decl.Name.Name
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && covers(spec) {
					return spec.Name.Name
				}
			}
		}
	}
	return ""
}

func receiverPrefix(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(decl.Recv.List[0].Type), "[")
	if strings.HasPrefix(name, "*") {
		return "(" + name + ")."
	}
	return name + "."
}

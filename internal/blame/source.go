package blame

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// A file is source code with the names in it resolved. Only its own package's
// declarations are known: loading its imports would cost more than the build.
type file struct {
	syntax *ast.File
	tokens *token.File
	info   *types.Info
	path   string // of its package
}

// sources loads files on demand.
type sources struct {
	fset  *token.FileSet
	files map[string]*file
	// declarations has a folder's files without their function bodies, by name.
	declarations map[string]map[string]*ast.File
}

func newSources() *sources {
	return &sources{token.NewFileSet(), map[string]*file{}, map[string]map[string]*ast.File{}}
}

// file returns the named file of the package at path, or nil if it cannot be read.
func (s *sources) file(name, path string) *file {
	f, seen := s.files[name]
	if !seen {
		f = s.load(filepath.FromSlash(name), path)
		s.files[name] = f
	}
	return f
}

func (s *sources) load(name, path string) *file {
	syntax, err := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	files := []*ast.File{syntax}
	for other, declarations := range s.folder(filepath.Dir(name)) {
		if other != name && declarations.Name.Name == syntax.Name.Name {
			files = append(files, declarations)
		}
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{FakeImportC: true, Error: func(error) {}}
	_, _ = config.Check(path, s.fset, files, info) // the missing imports are errors
	return &file{syntax, s.fset.File(syntax.FileStart), info, path}
}

func (s *sources) folder(dir string) map[string]*ast.File {
	files, seen := s.declarations[dir]
	if seen {
		return files
	}
	files = map[string]*ast.File{}
	s.declarations[dir] = files
	entries, _ := os.ReadDir(dir) // a file in it has just been read
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, decl := range syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
		files[name] = syntax
	}
	return files
}

func (f *file) line(pos token.Pos) int { return f.tokens.PositionFor(pos, false).Line }

package blame

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// A file is source code with the names in it resolved. Only its own package's
// declarations are known: loading its imports would cost more than the build.
type file struct {
	syntax *ast.File
	tokens *token.File
	info   *types.Info
}

func (f *file) line(pos token.Pos) int { return f.tokens.PositionFor(pos, false).Line }

// sources loads each package once, when it is first needed, with only the
// bodies of the functions that some stack goes through.
type sources struct {
	fset *token.FileSet
	// lines has the lines that may be asked about, by file.
	lines map[string]map[int]bool
	// importPaths has that of each file's package, where a frame shows it.
	importPaths map[string]string
	// folders has the parsed files of a folder. Those with lines come first, so that
	// they prevail over their twins for other build tags.
	folders map[string][]*file
}

func newSources() *sources {
	return &sources{token.NewFileSet(), map[string]map[int]bool{}, map[string]string{}, map[string][]*file{}}
}

func (s *sources) expect(f report.Frame) {
	if s.lines[f.File] == nil {
		s.lines[f.File] = map[int]bool{}
	}
	s.lines[f.File][f.Line] = true
	// A closure may bear the name of a function of another package, into which it was inlined.
	if s.importPaths[f.File] == "" && report.Declaration(f) == f.Function {
		s.importPaths[f.File] = report.PackageOf(f)
	}
}

// file returns the named file of the package at importPath, or nil if it cannot be read.
func (s *sources) file(name, importPath string) *file {
	folder := s.folder(path.Dir(name))
	i := slices.IndexFunc(folder, func(f *file) bool { return f.tokens.Name() == name })
	if i < 0 {
		return nil
	}
	if folder[i].info == nil {
		s.check(importPath, folder[i].syntax.Name.Name, folder)
	}
	return folder[i]
}

// check resolves the names in those of the files that belong to the package called name.
func (s *sources) check(importPath, name string, folder []*file) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	var files []*ast.File
	for _, f := range folder {
		if f.syntax.Name.Name == name {
			f.info, files = info, append(files, f.syntax)
			importPath = cmp.Or(s.importPaths[f.tokens.Name()], importPath)
		}
	}
	config := types.Config{FakeImportC: true, Error: func(error) {}}
	_, _ = config.Check(importPath, s.fset, files, info) // the missing imports are errors
}

func (s *sources) folder(dir string) []*file {
	if files, seen := s.folders[dir]; seen {
		return files
	}
	entries, _ := os.ReadDir(dir) // then it has no files
	var expected, others []*file
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if s.lines[name] != nil {
			expected = s.appendParsed(expected, name)
		} else if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			others = s.appendParsed(others, name)
		}
	}
	s.folders[dir] = append(expected, others...)
	return s.folders[dir]
}

func (s *sources) appendParsed(files []*file, name string) []*file {
	syntax, err := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution)
	if err != nil {
		return files
	}
	f := &file{syntax: syntax, tokens: s.fset.File(syntax.FileStart)}
	lines := slices.Sorted(maps.Keys(s.lines[name]))
	for _, decl := range syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			if i, _ := slices.BinarySearch(lines, f.line(fn.Pos())); i == len(lines) || lines[i] > f.line(fn.End()) {
				fn.Body = nil
			}
		}
	}
	return append(files, f)
}

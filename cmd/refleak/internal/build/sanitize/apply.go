package sanitize

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"

	"github.com/refleak/refleak/internal/convention/naming"
)

// A file is a parsed one, with the changes to make to its text.
type file struct {
	*ast.File
	tokens *token.File
	// edits has, by position, what to put there in place of so many bytes.
	edits map[token.Pos]edit
}

type edit struct {
	length int
	text   string
}

func (f *file) replace(name *ast.Ident, text string) {
	f.edits[name.Pos()] = edit{len(name.Name), text}
}

func (f *file) prepend(body *ast.BlockStmt, statement string) {
	f.edits[body.Lbrace+1] = edit{0, f.edits[body.Lbrace+1].text + statement + ";"}
}

// edited returns the new text, in which every line keeps its file and number.
func (f *file) edited(text []byte) []byte {
	out, done := []byte("//line "+f.tokens.Name()+":1:1\n"), 0
	for _, pos := range slices.Sorted(maps.Keys(f.edits)) {
		at := f.tokens.Offset(pos)
		out, done = append(append(out, text[done:at]...), f.edits[pos].text...), at+f.edits[pos].length
	}
	return append(out, text[done:]...)
}

// Standard patches a package of the standard library, whose files are given by name.
// It returns the new text of those that change, and the files to add.
func Standard(importPath, arch string, sources map[string][]byte) (changed map[string][]byte, more [][]byte, err error) {
	fset, files := token.NewFileSet(), []*file{}
	for name, text := range sources {
		syntax, err := parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		if !naming.TestFile(name) {
			files = append(files, &file{syntax, fset.File(syntax.FileStart), map[token.Pos]edit{}})
		}
	}
	for _, p := range patches[importPath] {
		if !p.apply(files) {
			return nil, nil, misfit("package " + importPath + " has no function " + p.pattern + " of the kind expected")
		}
	}
	more = additions(importPath, arch)
	if checkUnseenReads(importPath, files) {
		more = append(more, checksFor(files[0].Name.Name))
	}
	changed = map[string][]byte{}
	for _, f := range files {
		if name := f.tokens.Name(); len(f.edits) > 0 {
			changed[name] = f.edited(sources[name])
		}
	}
	return changed, more, nil
}

func (p patch) apply(files []*file) (applied bool) {
	eachFunction(files, func(f *file, decl *ast.FuncDecl) {
		if matches, _ := path.Match(p.pattern, nameOf(decl)); !matches || decl.Body == nil && p.name == "" {
			return
		}
		switch {
		case p.prologue != "":
			f.prepend(decl.Body, p.prologue)
			applied = true
		case p.name != "":
			f.replace(decl.Name, p.name)
			applied = true
		case p.enable:
			for n := range ast.Preorder(decl.Body) {
				if name, ok := n.(*ast.Ident); ok && name.Name == "msanenabled" {
					f.replace(name, "true")
					applied = true
				}
			}
		}
	})
	return applied
}

func eachFunction(files []*file, visit func(*file, *ast.FuncDecl)) {
	for _, f := range files {
		for _, d := range f.Decls {
			if decl, ok := d.(*ast.FuncDecl); ok {
				visit(f, decl)
			}
		}
	}
}

func nameOf(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if typ, ok := n.(*ast.Ident); ok {
				return typ.Name + "." + decl.Name.Name
			}
		}
	}
	return decl.Name.Name
}

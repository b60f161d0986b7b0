package sanitize

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// The compiler checks no byte of a string, and nothing that assembly or the kernel touches. So a
// function that reads a parameter in one of these ways checks it first:
//
//	func ToUpper(s string) string {      func ToUpper(s string) string { refleakText(s);
//		... s[i] ...
//	func block(d *digest, p []byte) {    func block(d *digest, p []byte) { refleakBytes(p);
//		blockAVX2(d, p)

var (
	checkers = map[string]string{"string": "refleakText", "[]byte": "refleakBytes"}
	// opaque matches the functions of other packages that take memory out of the compiler's sight.
	opaque = regexp.MustCompile(`^(bytealg\.|stringslite\.|strconv\.|unsafe\.(Pointer|StringData|SliceData)$)`)
	// delicate matches the directives of functions that may run where no other can be called.
	delicate = regexp.MustCompile(`^//go:(nosplit|norace|uintptr)`)
)

// checksFor returns the file that declares the checks in the named package.
func checksFor(pkg string) []byte { return append([]byte("package "+pkg+"\n"), added("checks.go")...) }

// checkUnseenReads adds the checks, and reports whether there were any.
func checkUnseenReads(importPath string, files []*file) (checked bool) {
	if root, _, _ := strings.Cut(importPath, "/"); root == "runtime" || root == "internal" {
		return false
	}
	assembly := map[string]bool{}
	eachFunction(files, func(_ *file, decl *ast.FuncDecl) { assembly[nameOf(decl)] = decl.Body == nil })
	eachFunction(files, func(f *file, decl *ast.FuncDecl) {
		if decl.Body == nil || decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return delicate.MatchString(c.Text) }) {
			return
		}
		scanned, passed := unseenReads(decl.Body, assembly)
		for _, group := range decl.Type.Params.List {
			typ := types.ExprString(group.Type)
			for _, param := range group.Names {
				if checkers[typ] != "" && passed[param.Name] || typ == "string" && scanned[param.Name] {
					f.prepend(decl.Body, checkers[typ]+"("+param.Name+")")
					checked = true
				}
			}
		}
	})
	return checked
}

// unseenReads returns the names that body reads by the byte, and those that it passes out of sight.
func unseenReads(body *ast.BlockStmt, assembly map[string]bool) (scanned, passed map[string]bool) {
	scanned, passed = map[string]bool{}, map[string]bool{}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.IndexExpr:
			scanned[variableOf(n.X)] = true
		case *ast.RangeStmt:
			scanned[variableOf(n.X)] = true
		case *ast.SwitchStmt:
			scanned[variableOf(n.Tag)] = true
		case *ast.BinaryExpr:
			if literal, ok := n.Y.(*ast.BasicLit); ok && literal.Value != `""` {
				scanned[variableOf(n.X)] = true
			}
		case *ast.UnaryExpr:
			passed[variableOf(n)] = true
		case *ast.CallExpr:
			if callee := types.ExprString(n.Fun); assembly[callee] || opaque.MatchString(callee) {
				for _, arg := range n.Args {
					passed[variableOf(arg)] = true
				}
			}
		}
	}
	return scanned, passed
}

// variableOf returns p for p, p[i:] and &p[0], or "".
func variableOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SliceExpr:
		return variableOf(e.X)
	case *ast.UnaryExpr:
		if element, ok := e.X.(*ast.IndexExpr); ok && e.Op == token.AND {
			return variableOf(element.X)
		}
	}
	return ""
}

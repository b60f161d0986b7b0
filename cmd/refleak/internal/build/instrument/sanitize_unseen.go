package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Under -sanitize, this file adds a check to the accesses that the compiler leaves without one:
//
//	s[i]                      h.ReadString(s)[i]
//	s == "GET"                h.ReadString(s) == "GET"
//	clear(b)                  clear(h.ReadSlice(b))
//	[4]byte(b)                [4]byte(h.ReadSlice(b))
//	sumAssembly(b)            sumAssembly(h.ReadSlice(b))
//	unsafe.Pointer(&b[0])     unsafe.Pointer(&h.ReadSlice(b)[0])

func (r *rewriter) checkUnseen(at inspector.Cursor, e ast.Expr) {
	value := r.Info.Types[e]
	if !value.IsValue() || value.Value != nil {
		return
	}
	switch t := value.Type.Underlying().(type) {
	case *types.Basic:
		// A conversion is checked already, and would have to allocate if it were wrapped.
		call, isCall := ast.Unparen(e).(*ast.CallExpr)
		if t.Kind() == types.String && (!isCall || !r.Info.Types[call.Fun].IsType()) && (r.readsBytes(at) || r.goesUnseen(at)) && r.mayCallHooks(at) {
			r.wrap(e, alias+".ReadString(", ")")
		}
	case *types.Slice:
		if r.goesUnseen(at) && r.mayCallHooks(at) {
			r.wrap(e, alias+".ReadSlice(", ")")
		}
	}
}

// readsBytes reports whether the string at is read without the runtime's help.
func (r *rewriter) readsBytes(at inspector.Cursor) bool {
	switch at.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.RangeStmt_X, edge.SwitchStmt_Tag:
		return true
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		comparison := at.Parent().Node().(*ast.BinaryExpr)
		return comparison.Op != token.ADD && (r.isText(comparison.X) || r.isText(comparison.Y))
	}
	return false
}

// isText reports whether e is a constant string that is not empty.
func (r *rewriter) isText(e ast.Expr) bool {
	value := r.Info.Types[e].Value
	return value != nil && value.Kind() == constant.String && constant.StringVal(value) != ""
}

// goesUnseen reports whether the memory of the string or slice at goes to assembly, the runtime's included, to C or to the kernel.
func (r *rewriter) goesUnseen(at inspector.Cursor) bool {
	isAddress := at.ParentEdgeKind() == edge.IndexExpr_X && at.Parent().ParentEdgeKind() == edge.UnaryExpr_X
	if isAddress {
		at = at.Parent().Parent()
		isAddress = at.Node().(*ast.UnaryExpr).Op == token.AND
		if !isAddress {
			return false
		}
	}
	if at.ParentEdgeKind() != edge.CallExpr_Args {
		return false
	}
	call := at.Parent().Node().(*ast.CallExpr)
	if r.Info.Types[call.Fun].IsType() {
		if _, toArray := r.typeOf(call).Underlying().(*types.Array); toArray {
			return true
		}
		// Elsewhere the address may only serve to find a header, or to tell buffers apart.
		return isAddress && r.typeOf(call) == types.Typ[types.UnsafePointer] && r.reachesSystem(at.Parent())
	}
	return r.isBuiltin(call, "clear") || r.isBodiless(typeutil.StaticCallee(r.Info, call))
}

// reachesSystem reports whether the function around at calls C, assembly or the kernel.
func (r *rewriter) reachesSystem(at inspector.Cursor) bool {
	_, decl := r.function(at)
	if decl == nil {
		return false
	}
	for n := range ast.Preorder(decl) {
		if call, ok := n.(*ast.CallExpr); ok {
			if fn := typeutil.StaticCallee(r.Info, call); r.isBodiless(fn) || fn != nil && systemCall.MatchString(fn.Name()) {
				return true
			}
		}
	}
	return false
}

var systemCall = regexp.MustCompile(`^(_C2?func_|(Raw)?Syscall)`)

func (r *rewriter) isBodiless(fn *types.Func) bool {
	if fn == nil || fn.Pkg() != r.Types {
		return false
	}
	decl := r.declarationOf(fn)
	return decl != nil && decl.Body == nil
}

func (p *packageRewriter) declarationOf(fn *types.Func) *ast.FuncDecl {
	at, ok := p.root.FindByPos(fn.Origin().Pos(), fn.Origin().Pos()+1)
	if !ok {
		return nil
	}
	_, decl := p.function(at)
	return decl
}

// mayCallHooks rules out what is evaluated as the package is initialized, whose order a call could change, and what cgo wrote.
func (r *rewriter) mayCallHooks(at inspector.Cursor) bool {
	_, inFunction := innermostFunction(at)
	return inFunction && !strings.HasPrefix(filepath.Base(r.file.Name()), "_cgo_")
}

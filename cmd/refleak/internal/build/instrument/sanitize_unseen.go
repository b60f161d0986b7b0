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

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// Under -sanitize, this file adds a check to the accesses that the compiler leaves without one:
//
//	s[i]                      h.ReadString(s)[i]
//	s == "GET"                h.ReadString(s) == "GET"
//	s == t                    h.ReadEqual(s, t)
//	clear(b)                  clear(h.ReadSlice(b))
//	[4]byte(b)                [4]byte(h.ReadSlice(b))
//	sumAssembly(b)            sumAssembly(h.ReadSlice(b))
//	unsafe.Pointer(&b[0])     unsafe.Pointer(&h.ReadSlice(b)[0])

func (r *rewriter) checkUnseen(at inspector.Cursor, e ast.Expr) {
	if name, ok := e.(*ast.Ident); ok && seesCHeap { // only the tracker's own free sees what a C function frees
		fn, _ := r.Info.Uses[name].(*types.Func)
		r.facts.UsesCHeap = r.facts.UsesCHeap || fn != nil && convention.CName(fn) != ""
	}
	value := r.Info.Types[e]
	if !value.IsValue() || value.Value != nil {
		return
	}
	r.checkAtomic(at, e)
	r.excuseGeneration(at, e)
	switch t := value.Type.Underlying().(type) {
	case *types.Basic:
		if comparison, ok := e.(*ast.BinaryExpr); ok {
			r.checkEqual(at, comparison)
		}
		if t.Kind() == types.String && !r.isConversion(e) && (r.readsBytes(at) || r.goesUnseen(at)) && r.mayCallHooks(at) {
			r.wrap(e, alias+".ReadString(", ")")
		}
	case *types.Slice:
		if r.goesUnseen(at) && r.mayCallHooks(at) {
			r.wrap(e, alias+".ReadSlice(", ")")
		}
	}
}

// isConversion tells a string that is checked already, and would have to be allocated if it were wrapped.
func (r *rewriter) isConversion(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok && r.Info.Types[call.Fun].IsType()
}

var negations = map[token.Token]string{token.EQL: "", token.NEQ: "!"}

// checkEqual is for two strings that are no constants. The compiler may yet learn a length or a text, and then compares in line.
func (r *rewriter) checkEqual(at inspector.Cursor, e *ast.BinaryExpr) {
	not, isEquality := negations[e.Op]
	isVariable := func(operand ast.Expr) bool {
		return typekind.IsString(r.typeOf(operand)) && r.Info.Types[operand].Value == nil && !r.isConversion(operand)
	}
	if _, isNamed := r.typeOf(e).(*types.Named); isEquality && isVariable(e.X) && isVariable(e.Y) && !isNamed && r.mayCallHooks(at) {
		r.wrap(e, not+alias+".ReadEqual(", ")")
		r.replace(e.OpPos, e.OpPos+2, ",")
	}
}

// readsBytes reports whether the string at is read without the runtime's help.
func (r *rewriter) readsBytes(at inspector.Cursor) bool {
	switch at.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.RangeStmt_X, edge.SwitchStmt_Tag:
		return true
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		comparison := at.Parent().Node().(*ast.BinaryExpr)
		_, isEquality := negations[comparison.Op]
		return comparison.Op != token.ADD && (r.isText(comparison.X) || r.isText(comparison.Y)) ||
			isEquality && (r.isConversion(comparison.X) || r.isConversion(comparison.Y))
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

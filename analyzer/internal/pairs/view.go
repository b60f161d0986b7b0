package pairs

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A view is a slice, a string or a pointer that leads into a resource's memory. A pooled object
// may also point to memory that is not its own, such as its caller's input. So a slice in a
// field is a view only if the package keeps its array for the next user:
//
//	m.body = m.body[:0]

// reusedField is the fact that a field is such a slice.
type reusedField struct{}

func (*reusedField) AFact()         {}
func (*reusedField) String() string { return "reused" }

// lenders are the standard library's functions whose result leads into their receiver, or their first argument.
var lenders = strings.Fields(`(*bytes.Buffer).Bytes (*bytes.Buffer).Next (*bytes.Buffer).AvailableBuffer
	(*bufio.Reader).Peek (*bufio.Reader).ReadSlice (*bufio.Reader).ReadLine (*bufio.Writer).AvailableBuffer
	bytes.NewReader bytes.NewBuffer bytes.TrimSpace bytes.Trim bytes.TrimLeft bytes.TrimRight bytes.TrimPrefix bytes.TrimSuffix
	bytes.Cut bytes.CutPrefix bytes.CutSuffix bytes.Split bytes.SplitN bytes.Fields io.NopCloser strings.NewReader strings.TrimSpace`)

func (c *checker) reusedFields() map[*types.Var]bool {
	if c.reused != nil {
		return c.reused
	}
	c.reused = map[*types.Var]bool{}
	for _, file := range c.pass.Files {
		for n := range ast.Preorder(file) {
			if slice, ok := n.(*ast.SliceExpr); ok && slice.High != nil && c.info.Types[slice.High].Value != nil && c.info.Types[slice.High].Value.String() == "0" {
				if f := c.fieldOf(slice.X); f != nil {
					c.reused[f] = true
				}
			}
		}
	}
	return c.reused
}

func (c *checker) fieldOf(e ast.Expr) *types.Var {
	if selector, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		if f, ok := c.info.Uses[selector.Sel].(*types.Var); ok && f.IsField() {
			return f.Origin()
		}
	}
	return nil
}

func (c *checker) exportReused() {
	if !c.kinds[kindNames[pooled]] {
		return
	}
	for f := range c.reusedFields() {
		if f.Pkg() == c.pass.Pkg && f.Exported() {
			c.pass.ExportObjectFact(f, new(reusedField))
		}
	}
}

// liesWithin reports whether the value of e, a field or what a pointer leads to, is a view of the whole.
func (w *walker) liesWithin(e ast.Expr) bool {
	t := w.info.TypeOf(e)
	if star, ok := e.(*ast.StarExpr); ok {
		// The string in *(*string)(unsafe.Pointer(&b)) is the bytes of b.
		_, isCast := ast.Unparen(star.X).(*ast.CallExpr)
		return typekind.IsSlice(t) || isCast && typekind.IsString(t)
	}
	f := w.fieldOf(e)
	return f != nil && typekind.IsSlice(t) && (w.reusedFields()[f] || f.Pkg() != w.pass.Pkg && w.pass.ImportObjectFact(f, new(reusedField)))
}

// mayLend reports whether fn has the shape of a method such as Bytes, in a package that has pools.
func (c *checker) mayLend(fn *types.Func) bool {
	sig := fn.Signature()
	return sig.Recv() != nil && sig.Results().Len() == 1 && len(c.decls[fn].Body.List) == 1 &&
		(typekind.IsSlice(sig.Results().At(0).Type()) || typekind.IsString(sig.Results().At(0).Type())) &&
		slices.ContainsFunc(c.pass.Pkg.Imports(), func(p *types.Package) bool { return p.Path() == "sync" })
}

// detach is for a store that takes memory away from its holder, so that it can outlive the holder's release:
//
//	body := m.body
//	m.body = nil
func (w *walker) detach(s *state, f field, whole, stored value, target ast.Expr) {
	if t := w.info.TypeOf(target); stored.base == memoryOf(whole) || !typekind.IsSlice(t) && !typekind.IsStruct(t) {
		return
	}
	old := s.fields[f]
	if typekind.IsSlice(w.info.TypeOf(target)) && old.base == 0 {
		return
	}
	w.unlend(s, memoryOf(whole))
}

// unlend makes the views of a thing values of their own.
func (w *walker) unlend(s *state, thing id) {
	for name, v := range s.vars {
		if v.base == thing {
			v.base = 0
			s.vars[name] = v
			s.update(v.id, func(st *status) { st.fromPool = s.status[thing].acquiredAs == pooled })
		}
	}
	for f, v := range s.fields {
		if v.base == thing && f.of != thing {
			v.base = 0
			s.fields[f] = v
		}
	}
	s.update(thing, func(st *status) { st.shared = nil })
}

// convert gives the same thing under another type, unless the conversion copies.
func (w *walker) convert(s *state, call *ast.CallExpr) value {
	v := w.eval(s, call.Args[0])
	to, from := w.info.TypeOf(call), w.info.TypeOf(call.Args[0])
	if typekind.IsString(to) != typekind.IsString(from) || typekind.IsArray(to) && typekind.IsSlice(from) {
		w.checkUse(s, v, call.Args[0])
		return w.fresh(call, 0)
	}
	return v
}

// builtin returns the result of a call of one.
func (w *walker) builtin(s *state, call operands) value {
	result, args := w.fresh(call.syntax, 0), call.args
	name := typeutil.Callee(w.info, call.syntax).Name()
	switch name {
	case "len", "cap", "delete", "print", "println", "Sizeof", "Alignof", "Offsetof":
		return result
	case "new":
		if len(args) > 0 {
			s.escape(args[0])
		}
		return result
	}
	for i, arg := range args {
		w.checkUse(s, arg, call.argument(i))
	}
	switch name {
	case "Slice", "String", "SliceData", "StringData", "Add":
		return value{id: result.id, base: memoryOf(args[0]), name: args[0].name}
	case "panic":
		s.escape(args[0])
	case "append":
		if !args[0].isNil && !isFull(call.syntax.Args[0]) {
			result = args[0]
		}
		for i := 1; i < len(args) && !call.syntax.Ellipsis.IsValid(); i++ {
			if w.escape(s, args[i]); args[i].base != 0 || s.status[args[i].id].acquired != nil {
				s.fields[field{result.id, element}] = args[i]
			}
		}
	}
	return result
}

// isFull reports whether e is a slice such as b[:0:0], which append has to copy.
func isFull(e ast.Expr) bool {
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	return ok && slice.Slice3
}

// isAppender reports whether a call has the shape of strconv.AppendInt, which returns its first argument with more in it.
func isAppender(fn *types.Func, call *ast.CallExpr) bool {
	sig := fn.Signature()
	return strings.HasPrefix(syntax.CalleeName(call), "Append") && sig.Recv() == nil && sig.Params().Len() > 0 && sig.Results().Len() > 0 &&
		typekind.IsSlice(sig.Params().At(0).Type()) && types.Identical(sig.Params().At(0).Type(), sig.Results().At(0).Type())
}

package pairs

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A container is a struct, an array, a slice or a block that the function has made. C memory that
// is stored in one stays the function's to free, until the container goes where the walk cannot follow:
//
//	options := C.options{name: C.CString(name)}
//	C.run(&options) // a leak

// newContainer returns the thing that the index'th value of n is, and makes it one.
func (w *walker) newContainer(n ast.Node, index int) value {
	v := w.fresh(n, index)
	w.containers[v.id] = true
	return v
}

// store is for a value that goes into a part of the holder.
func (w *walker) store(s *state, holder id, v value) {
	switch st := s.status[v.id]; {
	case !w.containers[holder] || !st.isOwed():
		w.escape(s, v)
	case st.acquiredAs.isPair(): // a handle, so this is what C will pass to a callback
		s.escape(v)
		s.escape(value{id: holder})
	default:
		s.update(v.id, func(st *status) { st.inside = holder })
	}
}

// escapeContents says that what is in the container may be released under a name that the walk does not know.
func (s *state) escapeContents(container id) {
	for thing, st := range s.status {
		if st.inside == container && container != 0 && !st.escaped {
			s.escape(value{id: thing})
		}
	}
}

// passContentsToC is passToC for what is in a container. Less is known of that, so the function's name must not suggest that it keeps anything.
func (w *walker) passContentsToC(s *state, o operands, i int, container id) {
	name := convention.CName(o.callee)
	if naming.Keeps(name) || naming.TakesOver(name) || naming.Disposes(name) || mayTakeOver(o.callee) || w.c.mayFreeParts(name) ||
		w.set.Func(o.callee).Param(i).Mode == convention.Consume {
		s.escapeContents(container)
	}
	for thing, st := range s.status {
		if st.inside == container && container != 0 {
			s.update(thing, func(st *status) { st.passedTo = append(slices.Clip(st.passedTo), cParam{name, i, true}) })
		}
	}
}

// addressOfElement evaluates &list[i], which reads no element. It returns false for anything else.
func (w *walker) addressOfElement(s *state, e *ast.UnaryExpr) (value, bool) {
	element, ok := ast.Unparen(e.X).(*ast.IndexExpr)
	if !ok || hasCall(w.info, element.X) {
		return value{}, false
	}
	list := w.use(s, element.X)
	if !w.containers[memoryOf(list)] {
		return value{}, false
	}
	w.eval(s, element.Index)
	s.forget(list)
	return list.view(w.fresh(e, 0).id), true
}

// isMadeByDeclaration reports whether "var v T" makes a container.
func (w *walker) isMadeByDeclaration(v *types.Var) bool {
	return (typekind.IsStruct(v.Type()) || typekind.IsArray(v.Type())) && !w.volatile[v]
}

package trail

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A care is what the code does about the references that one field holds.
type care struct {
	// released is set if something releases them, and passed if something takes them elsewhere.
	released, passed bool
	releasers        map[*body]bool
	// closer is the method that ends the owner's life, if it has one, and closerAt its position.
	closer   *types.Func
	closerAt token.Pos
	// closed is set if that releases them.
	closed bool
	// reset is set if the field is given new values during its owner's life.
	reset bool
}

// careOf looks through the packages that stacks have led into.
func (c *Code) careOf(f *field) *care {
	if f.care != nil {
		return f.care
	}
	f.care = &care{releasers: map[*body]bool{}}
	for _, b := range c.order {
		for _, m := range b.moves {
			_, toResult := m.to.root.(*ssa.Function)
			f.care.passed = f.care.passed || m.from.path.nearest() == f.name && !m.retained && (toResult || m.to.path.nearest() != f.name && m.to.path != "")
			f.care.reset = f.care.reset || m.to.path.nearest() == f.name && isParameter(holder{place: m.to})
		}
		for _, u := range b.uses {
			if b.backward(u.place).find(func(h holder) bool { return strings.Contains(string(h.path)+"/", "/"+f.name+"/") }) != nil {
				f.care.releasers[b] = f.care.releasers[b] || u.releases
				f.care.released, f.care.passed = f.care.released || u.releases, f.care.passed || !u.releases
			}
		}
	}
	for _, closer := range closersOf(f.owner) {
		if len(c.bodiesOf(closer)) == 0 {
			continue
		}
		if f.care.closer == nil || closer.Exported() && !f.care.closer.Exported() {
			f.care.closer, f.care.closerAt = closer, closer.Pos()
		}
		f.care.closed = f.care.closed || c.closes([]*types.Func{closer}, f)
	}
	return f.care
}

// closes reports whether one of the methods leads to a release of the field.
func (c *Code) closes(methods []*types.Func, f *field) bool {
	return c.leadTo(methods, func(b *body) bool { return c.careOf(f).releasers[b] })
}

// leadTo reports whether one of the functions, or of their implementations, is a goal or calls one.
func (c *Code) leadTo(funcs []*types.Func, isGoal func(*body) bool) bool {
	seen := map[*body]bool{}
	for funcs = slices.Clone(funcs); len(funcs) > 0; funcs = funcs[1:] {
		for _, b := range c.bodiesOf(funcs[0]) {
			if isGoal(b) {
				return true
			}
			if !seen[b] {
				seen[b], funcs = true, append(funcs, b.callees...)
			}
		}
	}
	return false
}

// String returns the field as Type.field.
func (f *field) String() string {
	_, name, _ := strings.Cut(f.name, ".")
	return name
}

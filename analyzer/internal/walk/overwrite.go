package walk

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// The checks in this file hold a function to the rule that a field owns what it holds,
// for the fields of which the package shows that to be so.

// checkOverwrites reports the stores that drop what a field of the caller's owns.
func (x *exporter) checkOverwrites(written []*sym) {
	for _, addr := range written {
		field := addr.field()
		if field == "" || !addr.holds || x.captured(addr) || !x.throughPointer(addr) {
			continue
		}
		old := x.content(addr)
		if old.counted != nil && !old.handle && old.counted == addr.parent.counted && (!x.isParent(field) || x.isItself(old, addr.parent)) {
			continue // a link of an intrusive list, whose reference is the list's
		}
		if addr.holder != nil {
			continue // an embedded value is released through the struct around it
		}
		// Unknown code that has seen the struct may have emptied the field, unless the function shows otherwise.
		shown := old.counted != nil && (x.st.refs[old].has(seen) || x.st.cells[addr] == x.zero) && !x.st.refs[addr].has(escaped)
		if x.st.escaped(addr) && !shown {
			continue
		}
		store := x.st.refs[addr].stored
		if store == nil || x.isNil(x.st, old) || x.st.inherits(addr, started) || x.dealtWith(addr, old) || !x.dropsSomething(addr, old, store) {
			continue
		}
		if owner := x.owningField(addr, old); owner != "" {
			x.reportField(finding.Overwrite, store.Pos(), old, owner)
			x.forget(x.st, old)
		}
	}
}

// dealtWith reports whether old, which addr held, was released or moved, under whatever name.
func (x *exporter) dealtWith(addr, old *sym) bool {
	return x.accountedFor(old) || x.siblingReleased(addr) || old.counted == nil && (old.rearranged || x.releasesGivenElements())
}

// isParent reports whether a field that holds a value of its struct's own type owns that value.
func (x *exporter) isParent(field string) bool {
	return x.ask(evidence.FieldIsGiven, field) && (x.Program.SetAtBirth(field) || x.ask(evidence.FieldDies, field))
}

// isItself reports whether the path found that object is its own parent.
func (x *exporter) isItself(parent, object *sym) bool {
	return x.rangeOf(x.st, x.equal(parent, object)) == summary.True
}

// releasesGivenElements reports whether the path may release the elements of a parameter, which
// are likely the ones that it filters out of a field.
func (x *exporter) releasesGivenElements() bool {
	for v, r := range x.st.refs {
		if c := v.collection(); c != nil && c.kind == param && (r.count < 0 || r.has(escaped)) {
			return true
		}
	}
	return false
}

// throughPointer reports whether addr lies in memory that outlives the call.
func (x *exporter) throughPointer(addr *sym) bool {
	_, byValue := addr.root.value.Type().Underlying().(*types.Struct)
	return !byValue
}

// accountedFor reports whether v, or anything within it, was released or went somewhere.
func (x *exporter) accountedFor(v *sym) bool {
	r := x.st.refs[v]
	if r.count != 0 || r.has(escaped|exported) || r.handover != nil || r.released.IsValid() {
		return true
	}
	return slices.ContainsFunc(v.children, func(child *sym) bool { return !x.isLink(child) && x.accountedFor(child) })
}

// isLink reports whether addr is the field by which a node of a list leads to the next.
func (x *exporter) isLink(addr *sym) bool {
	node := addr.parent
	return addr.kind == part && node.kind == content && x.st.cells[node.parent] != nil && x.st.cells[node.parent].parent == addr
}

// siblingReleased reports whether another name for an element of the same collection was accounted for.
func (x *exporter) siblingReleased(addr *sym) bool {
	for ; addr.kind == part; addr = addr.parent {
		if summary.IsElement(addr.step) {
			return slices.ContainsFunc(addr.parent.children, x.accountedFor)
		}
	}
	return false
}

// dropsSomething reports whether there is reason to believe that addr held a reference
// when store replaced it. A setter that nobody calls twice does no harm.
func (x *exporter) dropsSomething(addr, old *sym, store ssa.Instruction) bool {
	if call, ok := store.(*ssa.Call); ok && len(call.Call.Args) > 0 && x.givenElement(call.Call.Args[0].Type()) {
		return false
	}
	if old.counted == nil && x.leavesElementsToCaller(addr.field()) {
		return false
	}
	if x.st.refs[old].has(seen) || !x.rangeOf(x.st, old).Admits(0) {
		return true
	}
	if x.rule().Op != convention.Release && x.Program.ReadBeforeCall(x.fn, addr.field()) || x.fn.Parent() != nil {
		return false
	}
	switch store := store.(type) {
	case *ssa.Store:
		_, isField := store.Addr.(*ssa.FieldAddr)
		_, clears := store.Val.(*ssa.Const)
		if !isField || addr.step != addr.field() {
			return false
		}
		if clears {
			return x.Program.AlwaysSet(addr.step) || x.releasesNeighbour(addr) ||
				!old.handle && x.Program.Conventions.Type(store.Val.Type()) != nil && addr.root.n == 0 && !naming.Initializer(x.fn.Name())
		}
		return x.Program.AlwaysSet(addr.step) || naming.Recycler(x.fn.Name())
	case *ssa.Call:
		_, isBuiltin := store.Call.Value.(*ssa.Builtin)
		return isBuiltin
	}
	return false
}

// leavesElementsToCaller reports whether the function is a helper that empties a collection for
// a caller which deals with the elements.
func (x *exporter) leavesElementsToCaller(field string) bool {
	return x.fn.Parent() != nil || !token.IsExported(x.fn.Name()) && !x.closes() && x.Program.ReadBeforeCall(x.fn, field)
}

// givenElement reports whether the function has a parameter that may be an element of the collection, or a copy of one.
func (x *exporter) givenElement(collection types.Type) bool {
	element := typekind.Elem(collection)
	shape := x.Program.Shape(element)
	return (shape.Struct || shape.Counted != nil && !shape.Counted.IsHandle()) && slices.ContainsFunc(x.fn.Params, func(p *ssa.Parameter) bool { return types.Identical(p.Type(), element) })
}

// releasesNeighbour reports whether the function is in the business of letting go of the
// struct's contents, as opposed to setting a new struct up.
func (x *exporter) releasesNeighbour(addr *sym) bool {
	return x.closes() || slices.ContainsFunc(addr.parent.children, func(p *sym) bool {
		return slices.ContainsFunc(p.children, func(v *sym) bool { return x.st.refs[v].count < 0 })
	})
}

// ownsValue reports whether field owned old, a counted value.
func (x *exporter) ownsValue(field string, old *sym) bool {
	inUse := old.handle || x.st.refs[old].has(seen)
	return x.ask(evidence.FieldIsGiven, field) || inUse && x.ask(evidence.FieldOwns, field)
}

// ownsElements reports whether field owned the elements of old, a collection.
func (x *exporter) ownsElements(field string, old *sym, dying bool) bool {
	visited := old.collects && x.st.refs[old].has(seen)
	return x.ask(evidence.FieldIsFilled, field) || old.handle && x.ask(evidence.FieldOwns, field) ||
		(visited || old.collects && dying) && x.ask(evidence.FieldIsGiven, field) || visited && x.ask(evidence.FieldDies, field)
}

// owningField returns the field that owned what was dropped with old, or "".
func (x *exporter) owningField(addr, old *sym) string {
	field := addr.field()
	dying := x.rule().Op == convention.Release && addr.parent == x.params[0] // what it clears then is its own
	switch {
	case old.counted != nil:
		if dying || x.ownsValue(field, old) {
			return field
		}
		return ""
	case slices.ContainsFunc(old.children, x.isLink):
	case slices.ContainsFunc(old.children, func(p *sym) bool { return summary.IsField(p.step) }):
		return "" // a struct that is not counted may well be known elsewhere; a collection is not
	case x.ownsElements(field, old, dying):
		return field
	default:
		return ""
	}
	// A node was unlinked from a list.
	for _, p := range old.children {
		if p.holds && !x.isLink(p) && slices.ContainsFunc(p.children, func(v *sym) bool { return v.counted != nil }) && x.ask(evidence.FieldIsFilled, p.step) {
			return p.step
		}
	}
	return ""
}

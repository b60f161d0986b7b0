package convention

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// movedByOwner returns a Type without methods for a struct whose count other functions move, or nil:
//
//	func (t *Table) release(key string, e *entry) { if e.refs--; e.refs == 0 { delete(t.entries, key) } }
func (in *inference) movedByOwner(named *types.Named) *Type {
	if in.settled[named] != nil {
		return nil
	}
	typ := &Type{Package: in.pkg.Types.Path(), Name: named.Obj().Name(), Origin: inferredOrigin, MovedByOwner: true}
	if clauses := in.clausesOf(named); clauses != nil {
		if _ = bindType(typ, named, clauses); typ.Counter == nil || uncounted(clauses) { // checkRules reports the mistakes
			return nil
		}
		return typ
	}
	for _, field := range fieldsOf(named) {
		if !naming.ForReferences(field.Name()) || numberIn(field.Type()) == nil || in.typeOf(field.Type()) != nil {
			continue
		}
		if use := in.useOf(fieldPath{field}); use&(counterStarted|counterRaised) != 0 && in.cleanupOf(field) >= cleanupActs {
			typ.Counter, typ.Started, typ.Fresh = []string{field.Name()}, use&counterStarted != 0, use&counterStarted != 0
			return typ
		}
	}
	return nil
}

// settleMovedByOwner makes those structs counted types. It leaves out one that only holds the count of another
// type, or whose own methods move counts in ways that were not understood. Those are followed at run time alone.
func (in *inference) settleMovedByOwner() {
	taken := map[*types.Var]bool{}
	for named, typ := range in.settled {
		if typ != nil {
			for _, field := range fieldsNamed(named, typ.Counter) {
				taken[field] = true
			}
		}
	}
	for _, named := range declaredTypes(in.pkg.Types) {
		typ := in.movedByOwner(named)
		if typ == nil || slices.ContainsFunc(fieldsNamed(named, typ.Counter), func(f *types.Var) bool { return taken[f] }) {
			continue
		}
		if counts := slices.DeleteFunc(in.candidates(named, nil), func(c *candidate) bool { return c.inner != nil }); len(counts) <= 1 {
			in.settled[named], in.known[keyOf(named)], in.visible = typ, typ, nil
		}
	}
}

// cleanupOf grades the most that any function does when it has lowered the field to zero.
func (in *inference) cleanupOf(field *types.Var) (most cleanup) {
	for _, s := range in.indexed().byField[field] {
		if s.step == stepDown {
			most = max(most, in.searchAt(s).run()[whenZero])
		}
	}
	return most
}

// clausesOf returns what is declared of the type, by a rule or else a directive.
func (in *inference) clausesOf(named *types.Named) []clause {
	if r := in.ruleFor(named); r != nil {
		return r.clauses
	}
	return in.directives[named.Obj()].clauses
}

// findCounter works out the count of a declared type from its methods: the
// integer that its release lowers, or of several the one that its acquire raises.
func (in *inference) findCounter(named *types.Named, typ *Type) {
	if typ.Counter == nil {
		lowered, raised := in.movesOf(named, typ.Method(Release)), in.movesOf(named, typ.Method(Acquire))
		lowered = slices.DeleteFunc(lowered, func(mv move) bool { return mv.op != Release || mv.inner != nil && mv.path.indirect() })
		i := slices.IndexFunc(lowered, func(down move) bool {
			return slices.ContainsFunc(raised, func(up move) bool { return slices.Equal(up.path, down.path) })
		})
		if i < 0 && (len(lowered) == 0 || len(raised) > 0 || !slices.ContainsFunc(lowered[0].path.names(), naming.ForReferences)) {
			return
		}
		typ.Counter = lowered[max(i, 0)].path.names()
	}
	typ.Started = typ.Started || in.useOf(fieldsNamed(named, typ.Counter))&counterStarted != 0
}

// movesOf returns each change that the named method makes to a count of its receiver.
func (in *inference) movesOf(named *types.Named, method string) []move {
	sel := methodSet(named).Lookup(named.Obj().Pkg(), method)
	if sel == nil {
		return nil
	}
	scan := in.scanOf(sel.Obj().(*types.Func))
	if scan == nil {
		return nil
	}
	scan.run()
	for i := range scan.moves {
		scan.moves[i].path = slices.Concat(embeddedPath(sel), scan.moves[i].path)
	}
	return scan.moves
}

// lowersItself tells an integer type that is a count from one that only names something, as a descriptor does.
func (in *inference) lowersItself(named *types.Named, typ *Type) bool {
	return len(in.movesOf(named, typ.Method(Release))) > 0
}

// A passedOver is a field that looks like a count, and was not taken for one.
type passedOver struct {
	owner  *types.Named
	field  *types.Var
	reason string
	// doubtful is set if it is so like a count that a run which leaves it out has not checked everything.
	doubtful bool
}

func (p passedOver) mend() string {
	rule := `"type ` + p.owner.Obj().Name() + ": "
	return "in refleak.conventions, " + rule + "count " + p.field.Name() + `" tracks it, and ` + rule + `uncounted" accepts that`
}

// passedOver returns the integer fields that are named for references, or that methods named for them move, and that count nothing.
func (in *inference) passedOver() (all []passedOver) {
	counted := map[*types.Var]bool{}
	for _, named := range declaredTypes(in.pkg.Types) {
		if typ := cmp.Or(in.settled[named], in.movedByOwner(named)); typ != nil {
			for _, field := range fieldsNamed(named, typ.Counter) {
				counted[field] = true
			}
		}
	}
	for _, named := range declaredTypes(in.pkg.Types) {
		for _, field := range fieldsOf(named) {
			if counted[field] || numberIn(typekind.Deref(field.Type())) == nil || in.typeOf(field.Type()) != nil || in.clausesOf(named) != nil {
				continue
			}
			if p, ok := in.whyNot(named, field); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func (in *inference) whyNot(named *types.Named, field *types.Var) (p passedOver, looksCounted bool) {
	sites := in.indexed().byField[field]
	lowered := slices.ContainsFunc(sites, func(s site) bool { return s.step == stepDown })
	raised := in.useOf(fieldPath{field})&(counterStarted|counterRaised) != 0
	byRelease := slices.ContainsFunc(sites, func(s site) bool { return s.step == stepDown && naming.Lowers(s.fn.Name()) })
	forReferences := naming.ForReferences(field.Name())

	p = passedOver{owner: named, field: field, doubtful: in.settled[named] == nil && raised && lowered && (forReferences || in.alike[named] && byRelease)}
	switch {
	case !lowered:
		p.reason = "no function lowers " + field.Name() + " by one"
	case !raised:
		p.reason = "no function raises " + field.Name() + " by one"
	case in.settled[named] != nil:
		p.reason = "the type has another count, and only one is followed"
	case in.cleanupOf(field) < cleanupActs:
		p.reason = "nothing is given back when " + field.Name() + " reaches zero"
	case naming.ForOtherCount(field.Name()):
		p.reason = field.Name() + " is named for something other than references"
	default:
		p.reason = "its methods do not show that " + field.Name() + " is its one count of references"
	}
	return p, forReferences || byRelease
}

// mayLowerReferences reports, from syntax alone, whether body may lower a field that is named for references.
func mayLowerReferences(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		if field, ok := n.(*ast.SelectorExpr); ok && naming.ForReferences(field.Sel.Name) {
			return mayLower(body)
		}
	}
	return false
}

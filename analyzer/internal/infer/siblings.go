package infer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// checkSiblings reports a function that only borrows a parameter which the other functions of its
// named type, or the other implementations of its method, take over. A caller cannot tell which
// of them it reaches, so it must leave the release to all.
func (e *engine) checkSiblings() (found []finding.Finding) {
	for named, family := range e.funcsByType() {
		found = append(found, e.checkFamily(named.Obj().Name(), family)...)
	}
	for named := range e.Program.Named() {
		iface, ok := named.Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for method := range iface.ExplicitMethods() {
			if !e.Program.Holds(method.Signature().Params()) || e.Program.Conventions.Func(method).Origin != "" {
				continue
			}
			var family []*ssa.Function
			for _, impl := range e.Program.Implementations(iface, method) {
				family = append(family, e.Program.SSA.Prog.FuncValue(impl))
			}
			found = append(found, e.checkFamily(named.Obj().Name()+"."+method.Name(), family)...)
		}
	}
	return found
}

// funcsByType returns the functions that the package converts to each named func type.
func (e *engine) funcsByType() map[*types.Named][]*ssa.Function {
	families := map[*types.Named][]*ssa.Function{}
	for _, fn := range e.Program.Funcs {
		for instr := range program.Instrs(fn) {
			conversion, ok := instr.(*ssa.ChangeType)
			if !ok {
				continue
			}
			named, ok := types.Unalias(conversion.Type()).(*types.Named)
			if member := e.funcOf(conversion.X); ok && member != nil && member.Signature.Recv() == nil && !slices.Contains(families[named], member) {
				families[named] = append(families[named], member)
			}
		}
	}
	return families
}

func (e *engine) checkFamily(name string, family []*ssa.Function) (found []finding.Finding) {
	family = slices.DeleteFunc(family, func(fn *ssa.Function) bool { return e.nodes[fn] == nil || len(e.nodes[fn].Summary.Outcomes) == 0 })
	if len(family) == 0 {
		return nil
	}
	params := len(family[0].Params)
	for i := params - family[0].Signature.Params().Len(); i < params; i++ {
		var consumers, borrowers []*ssa.Function
		for _, fn := range family {
			if s := e.nodes[fn].Summary; s.Consumes(summary.Param(i)) {
				consumers = append(consumers, fn)
			} else if s.Borrows(summary.Param(i)) && len(*fn.Params[i].Referrers()) > 0 { // one that ignores it is a stub
				borrowers = append(borrowers, fn)
			}
		}
		if len(consumers) < 2*len(borrowers) {
			continue
		}
		for _, fn := range borrowers {
			p := fn.Params[i]
			if counted := e.Program.Shape(p.Type()).Counted; counted != nil {
				sibling := finding.Note{Kind: finding.Sibling, Pos: consumers[0].Params[i].Pos(), Text: name}
				found = append(found, finding.Finding{Kind: finding.SiblingsConsume, Pos: p.Pos(), Func: fn, Type: counted, Name: p.Name(), Notes: []finding.Note{sibling}})
			}
		}
	}
	return found
}

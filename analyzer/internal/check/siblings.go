package check

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/contract"
)

// siblings reports a method that only borrows a parameter which another implementation of the same
// interface takes over. A caller cannot tell which of them it reaches, so one of them is wrong. Nothing
// shows which, so the finding assumes that the interface's method consumes, and leads to a suggestion.
func (p *Package) siblings() (found []finding.Finding) {
	for named := range p.Program.Named() {
		iface, ok := named.Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for method := range iface.ExplicitMethods() {
			if p.Program.Holds(method.Signature().Params()) && p.Program.Conventions.Func(method).Origin == "" {
				found = append(found, p.disagreeing(method, iface)...)
			}
		}
	}
	return found
}

func (p *Package) disagreeing(method *types.Func, iface *types.Interface) (found []finding.Finding) {
	var family []*ssa.Function
	for _, impl := range p.Program.Implementations(iface, method) {
		if fn := p.Program.SSA.Prog.FuncValue(impl); p.Summaries[fn] != nil && len(p.Summaries[fn].Outcomes) > 0 {
			family = append(family, fn)
		}
	}
	for i := range method.Signature().Params().Len() {
		path := summary.Param(i + 1)
		consumer := slices.IndexFunc(family, func(fn *ssa.Function) bool { return p.Summaries[fn].Consumes(path) })
		for _, fn := range family {
			param := fn.Params[i+1]
			counted := p.Program.Shape(param.Type()).Counted
			if stub := len(*param.Referrers()) == 0; consumer < 0 || counted == nil || stub || !p.Summaries[fn].Borrows(path) {
				continue
			}
			found = append(found, finding.Finding{
				Kind: finding.SiblingsConsume, Pos: param.Pos(), Func: fn, Type: counted, Name: param.Name(),
				Notes:   []finding.Note{{Kind: finding.Sibling, Pos: family[consumer].Params[i+1].Pos(), Text: method.Name()}},
				Assumes: p.Calls.Method(method, nil, false).Assume(contract.Consume, i),
			})
		}
	}
	return found
}

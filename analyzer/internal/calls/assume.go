package calls

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/contract"
	"github.com/refleak/refleak/internal/convention"
)

// Assume returns the open assumption that the callee treats its i'th parameter, not counting
// a receiver, or its i'th result as claim says.
func (c *Callee) Assume(claim contract.Claim, i int) contract.Set { return c.assume(claim, i, false) }

func (c *Callee) assume(claim contract.Claim, i int, trusted bool) contract.Set {
	c.resolver.assumed[c.ID] = c
	return contract.Assumption{Claim: claim, Index: i, When: contract.Always, Trusted: trusted, Subject: c.ID}.Set()
}

// HasBody reports whether an assumption is about a function whose one body has been read.
func (r *Resolver) HasBody(a contract.Assumption) bool {
	c := r.assumed[a.Subject]
	return c != nil && !c.Dynamic && !c.Guessed
}

// Assumed describes the callees that anything was assumed about.
func (r *Resolver) Assumed() (all []contract.Callee) {
	for _, id := range slices.Sorted(maps.Keys(r.assumed)) {
		c := r.assumed[id]
		about := contract.Callee{ID: id}
		for i, param := range slices.Collect(c.sig.Params().Variables()) {
			about.Params = append(about.Params, cmp.Or(param.Name(), strconv.Itoa(i+1)))
		}
		if c.fn != nil && c.fn.Pkg() != nil {
			about.Package, about.Symbol = c.fn.Pkg().Path(), convention.SymbolOf(c.fn)
		}
		if c.Dynamic && c.fn != nil {
			about.Shape = contract.Shape(c.fn.Name(), c.sig)
		} else if c.Dynamic {
			about.Shape = contract.Shape("", c.sig)
		}
		all = append(all, about)
	}
	return all
}

// assumeContract marks what the summary of an interface method or a func value takes for granted
// about the bodies that are out of sight: that they do as those in sight do, or with none in
// sight that they borrow their arguments.
func (r *Resolver) assumeContract(c *Callee, rule convention.Func, inSight bool) {
	c.Dynamic = true
	first := len(paramTypes(c.sig)) - c.sig.Params().Len()
	for i, param := range slices.Collect(c.sig.Params().Variables()) {
		path := summary.Param(first + i)
		if !r.prog.Holds(param.Type()) || rule.Param(i).Mode != convention.ParamUndeclared || inSight && !c.Summary.Borrows(path) {
			continue
		}
		for k := range c.Summary.Outcomes {
			o := &c.Summary.Outcomes[k]
			o.Effects = slices.DeleteFunc(o.Effects, func(e summary.Effect) bool { return !inSight && e.Path == path })
			o.Add(summary.Effect{Path: path, Flags: summary.Shared, Assumes: c.assume(contract.Borrow, i, inSight)})
		}
	}
	for _, o := range c.Summary.Outcomes {
		for k, b := range o.Bindings {
			if i, isResult := b.Path.Root(); isResult && b.Path.IsRoot() && b.Kind == summary.Owned {
				o.Bindings[k].Assumes = b.Assumes.Union(c.assume(contract.Owned, i, true))
			}
		}
	}
}

package summary

import (
	"cmp"
	"slices"
)

// maxOutcomes bounds how many ways a call can fork its caller's path.
const maxOutcomes = 8

// Reduce turns the outcomes of a function's paths into those that a caller can rely on.
// Outcomes that treat a reference differently stay apart only if the caller can tell
// them apart, by its arguments or by the results. Otherwise they become one, in which
// the disputed reference escapes.
func Reduce(outcomes []Outcome) []Outcome {
	outcomes = mergeWhile(outcomes, (*Outcome).equal)
	outcomes = mergeWhile(outcomes, func(a, b *Outcome) bool { return !Distinct(a, b) && Conflict(a, b) })
	outcomes = mergeAlike(outcomes)
	if len(outcomes) > maxOutcomes {
		outcomes = mergeWhile(outcomes, sameResultShape)
	}
	if len(outcomes) > maxOutcomes {
		return []Outcome{JoinAll(outcomes)}
	}
	return outcomes
}

// JoinAll returns the one outcome that is true of every return.
func JoinAll(outcomes []Outcome) Outcome {
	if len(outcomes) == 0 {
		return Outcome{}
	}
	all := outcomes[0]
	for i := range outcomes[1:] {
		all = join(&all, &outcomes[i+1])
	}
	return all
}

func mergeWhile(outcomes []Outcome, belong func(a, b *Outcome) bool) []Outcome {
	var out []Outcome
	for _, o := range outcomes {
		for i := 0; i < len(out); i++ {
			if belong(&out[i], &o) {
				o = join(&out[i], &o)
				out = slices.Delete(out, i, i+1)
				i = -1 // the join may now belong with an earlier one
			}
		}
		out = append(out, o)
	}
	return out
}

// mergeAlike joins outcomes that agree, unless that would blur the line to one that does not.
func mergeAlike(outcomes []Outcome) []Outcome {
	for i := 0; i < len(outcomes); i++ {
		for j := len(outcomes) - 1; j > i; j-- {
			a, b := &outcomes[i], &outcomes[j]
			if Conflict(a, b) || !sameOwnership(a, b) {
				continue
			}
			both := join(a, b)
			blurs := slices.ContainsFunc(outcomes, func(c Outcome) bool {
				return Distinct(a, &c) && Distinct(b, &c) && !Distinct(&both, &c)
			})
			// A reference that comes with an error must stay apart, or callers would take the error to void it.
			onlyTwo := len(outcomes) == 2 && len(a.When)+len(b.When) == 0 && (!a.Gives() || !flagged(a, b))
			if !blurs && (sameResultShape(a, b) || onlyTwo) {
				outcomes[i] = both
				outcomes = slices.Delete(outcomes, j, j+1)
			}
		}
	}
	return outcomes
}

// Distinct reports whether a caller can tell which of two outcomes happened.
func Distinct(a, b *Outcome) bool {
	if Exclusive(a, b) {
		return true
	}
	for _, x := range a.Bindings {
		if y, ok := b.Binding(x.Path); ok && x.Range.Disjoint(y.Range) && x.visible() {
			return true
		}
	}
	return false
}

// Exclusive reports whether no arguments allow both outcomes.
func Exclusive(a, b *Outcome) bool {
	for _, c := range a.When {
		for _, d := range b.When {
			if c.Path == d.Path && c.Range.Disjoint(d.Range) {
				return true
			}
		}
	}
	return false
}

// Interchangeable reports whether a caller loses nothing about references by taking the
// join of outcomes for each of them.
func Interchangeable(outcomes []Outcome) bool {
	for i := range outcomes {
		for j := range i {
			a, b := &outcomes[i], &outcomes[j]
			setsVariable := slices.ContainsFunc(a.Bindings, func(x Binding) bool { return !x.Path.InResult() && x.visible() })
			if Conflict(a, b) || (Exclusive(a, b) || flagged(a, b)) && !sameOwnership(a, b) || setsVariable {
				return false
			}
		}
	}
	return true
}

// flagged reports whether a plain result, such as an error or a length, tells two outcomes apart.
func flagged(a, b *Outcome) bool {
	return slices.ContainsFunc(a.Bindings, func(x Binding) bool {
		y, _ := b.Binding(x.Path)
		return x.Path.IsRoot() && x.Kind == Opaque && y.Kind == Opaque && x.Range.Disjoint(y.Range)
	})
}

// visible reports whether a caller is likely to test the bound value: a result, or a captured variable.
func (b Binding) visible() bool {
	parent, _ := b.Path.Split()
	return parent.IsRoot()
}

// sameResultShape reports whether the same results are zero in both outcomes.
func sameResultShape(a, b *Outcome) bool {
	covers := func(a, b *Outcome) bool {
		return !slices.ContainsFunc(a.Bindings, func(x Binding) bool {
			y, _ := b.Binding(x.Path)
			return x.visible() && ((x.Range == Zero) != (y.Range == Zero) || x.Range.Admits(0) != y.Range.Admits(0))
		})
	}
	return covers(a, b) && covers(b, a)
}

// sameOwnership reports whether two outcomes bind the same references.
func sameOwnership(a, b *Outcome) bool {
	covers := func(a, b *Outcome) bool {
		return !slices.ContainsFunc(a.Bindings, func(x Binding) bool {
			y, _ := b.Binding(x.Path)
			return x.Kind != y.Kind
		})
	}
	return covers(a, b) && covers(b, a)
}

// Conflict reports whether two outcomes treat some reference differently.
func Conflict(a, b *Outcome) bool {
	differs := func(a, b *Outcome) bool {
		for _, e := range a.Effects {
			if f := b.Effect(e.Path); (e.Delta != f.Delta || e.Takes() != f.Takes()) && !b.Vacuous(e.Path) {
				return true
			}
		}
		for _, x := range a.Bindings {
			y, bound := b.Binding(x.Path)
			switch {
			case x.Kind == Alias && !b.keeps(x.Of):
				return true
			case x.Path.InResult() && b.absent(x.Path):
			case x.Range != Zero && (x.Kind != y.Kind || x.Of != y.Of && x.Kind != Owned):
				return true
			case !bound && !x.Path.InResult() && !b.Vacuous(x.Path):
				return true
			}
		}
		return false
	}
	return differs(a, b) || differs(b, a)
}

// Vacuous reports whether the value at path does not exist in this outcome, because it
// or something on the way to it was nil at entry. Any effect on it is then as good as none.
func (o *Outcome) Vacuous(path Path) bool {
	return slices.ContainsFunc(o.When, func(c Condition) bool { return c.Range == Zero && path.Within(c.Path) })
}

// absent reports whether the outcome leaves path, or something on the way to it, nil or empty.
func (o *Outcome) absent(path Path) bool {
	for {
		if b, ok := o.Binding(path); ok {
			return b.Range == Zero
		}
		parent, step := path.Split()
		if step == "" {
			return false
		}
		if b, ok := o.Binding(parent); ok && b.Kind == Object {
			return true
		}
		path = parent
	}
}

// keeps reports whether the outcome accounts for the entry value at path as an alias would.
func (o *Outcome) keeps(path Path) bool {
	return o.Vacuous(path) || o.Aliases(path)
}

// join returns the outcome that is true of both a and b.
func join(a, b *Outcome) Outcome {
	var out Outcome
	for _, c := range a.When {
		for _, d := range b.When {
			if hull := c.Range.Hull(d.Range); c.Path == d.Path && hull != (Range{}) {
				out.When = append(out.When, Condition{c.Path, hull})
			}
		}
	}
	for _, e := range a.Effects {
		out.Effects = append(out.Effects, joinEffect(e, b))
	}
	for _, e := range b.Effects {
		if a.Effect(e.Path) == (Effect{Path: e.Path}) {
			out.Effects = append(out.Effects, joinEffect(e, a))
		}
	}
	joinBindings(&out, a, b)
	out.Sort()
	return out
}

func joinEffect(e Effect, other *Outcome) Effect {
	if other.Vacuous(e.Path) {
		return e
	}
	f := other.Effect(e.Path)
	e.Flags, e.Assumes = e.Flags|f.Flags, e.Assumes.Union(f.Assumes)
	switch {
	case e.Delta == f.Delta:
	case e.Delta < 0 || f.Delta < 0:
		e.Delta, e.Flags = 0, e.Flags|Escapes
	default:
		e.Delta, e.Flags = 0, e.Flags|Shared|Inexact
	}
	return e
}

func joinBindings(out, a, b *Outcome) {
	all := slices.Concat(a.Bindings, b.Bindings)
	slices.SortStableFunc(all, func(x, y Binding) int { return cmp.Compare(x.Path, y.Path) })
	all = slices.CompactFunc(all, func(x, y Binding) bool { return x.Path == y.Path })

	var blurred []Path
	for _, either := range all {
		path := either.Path
		x, inA := a.Binding(path)
		y, inB := b.Binding(path)
		if slices.ContainsFunc(blurred, path.Within) {
			out.lose(x, y)
			continue
		}
		joined, agree := joinBinding(x, y, inA, inB, a, b)
		if !agree {
			out.lose(x, y)
			blurred = append(blurred, path)
			if !path.InResult() && (!inA || !inB) && !addsElement(path) {
				// The old value may have been overwritten, or not.
				out.Effects = append(out.Effects, Effect{Path: path, Flags: Escapes})
			}
		}
		out.Bindings = append(out.Bindings, joined)
	}
	// A binding cannot be the same as one that no longer says what it is.
	for i, x := range out.Bindings {
		if x.Kind == Same && slices.ContainsFunc(blurred, x.Of.Within) {
			out.Bindings[i] = Binding{Path: x.Path, Range: x.Range}
		} else if x.Kind == Owned && (sharedOut(a, out, x.Path) || sharedOut(b, out, x.Path)) {
			out.Bindings[i] = Binding{Path: x.Path, Range: x.Range}
		}
	}
}

// sharedOut reports whether the join forgot a second way to the reference bound to path,
// through which the caller might release it.
func sharedOut(from, joined *Outcome, path Path) bool {
	return slices.ContainsFunc(from.Bindings, func(b Binding) bool {
		return b.Kind == Same && b.Of == path && !slices.ContainsFunc(joined.Bindings, func(j Binding) bool {
			return j.Path == b.Path && j.Kind == Same
		})
	})
}

func joinBinding(x, y Binding, inA, inB bool, a, b *Outcome) (joined Binding, agree bool) {
	first, second := a, b
	if !inA || inB && x.Range == Zero && x.Kind == Opaque {
		x, y, inB, b = y, x, inA, a
	}
	joined = x
	joined.Range = x.Range.Hull(y.Range)
	switch {
	case inB && x.Kind == y.Kind && (x.Of == y.Of || x.Kind == Owned):
		if x.Of != y.Of {
			joined.Of = ""
		}
		joined.Flags = (x.Flags|y.Flags)&^Lent | x.Flags&y.Flags&Lent
		joined.Assumes = x.Assumes.Union(y.Assumes)
		joined.Yields = Terms{x.Yields.Owned & y.Yields.Owned, x.Yields.Lent & y.Yields.Lent}
		return joined, true
	case x.Kind == Owned && y.Kind == Inert, x.Kind == Inert && y.Kind == Owned: // releasing either does no harm
		return Binding{Path: x.Path, Kind: Owned, Range: joined.Range, Flags: Shared | Inexact, Assumes: x.Assumes.Union(y.Assumes)}, true
	case !inB && x.Range == Zero && b.Vacuous(x.Path):
		return x, true
	case b.absent(x.Path) && (x.Kind != Alias || b.Vacuous(x.Of)):
		return joined, true
	}
	joined = Binding{Path: x.Path, Range: joined.Range, Flags: (x.Flags | y.Flags) & Cached}
	if x.Path.IsRoot() && (first.Lends(x) || first.Lends(y) || second.Lends(x) || second.Lends(y)) {
		joined.Flags |= Cached
	}
	return joined, false
}

// Lends reports whether the binding is to a value in the caller's memory that the outcome leaves as it was.
func (o *Outcome) Lends(b Binding) bool {
	return b.Kind == Alias && !b.Of.IsRoot() && slices.Contains(o.Bindings, b) &&
		!slices.ContainsFunc(o.Effects, func(e Effect) bool { return e.Path == b.Of && e.Delta != 0 }) &&
		!slices.ContainsFunc(o.Bindings, func(c Binding) bool { return !c.Path.InResult() })
}

// lose records that the caller can no longer follow the values that the bindings alias.
func (o *Outcome) lose(bindings ...Binding) {
	for _, b := range bindings {
		if b.Kind == Alias {
			o.Effects = append(o.Effects, Effect{Path: b.Of, Flags: Escapes})
		}
	}
}

func addsElement(path Path) bool {
	for step := range path.Steps() {
		if IsAdded(step) {
			return true
		}
	}
	return false
}

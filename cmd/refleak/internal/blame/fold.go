package blame

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/pairing"
	"github.com/refleak/refleak/internal/rt/report"
)

// unfold finds the root of each indirect leak, and makes findings of those that the root's fix would not free.
//
// The tracker folds whatever a leaked object points to. But a table that points
// back at its store does not release the store's other parts when it is released.
func (c *Chooser) unfold(leaks []*leak) {
	roots := map[string]*leak{}
	for _, l := range slices.Backward(leaks) {
		if l.acquire != nil && l.Verdict != report.Indirect {
			roots[l.key] = l
		}
	}
	families := map[*leak][]*leak{}
	var order []*leak
	for _, l := range leaks {
		if root := roots[report.StackKey(l.trace.RootStack)]; root != nil && l.Verdict == report.Indirect {
			if families[root] == nil {
				order = append(order, root)
			}
			families[root] = append(families[root], l)
		}
	}
	for _, root := range order {
		c.refold(root, families[root])
	}
}

// refold gives each of a root's children to the root whose release leads to its own.
func (c *Chooser) refold(root *leak, children []*leak) {
	owners := []*leak{root} // one object of each type and root stands for all
	adopt := func(l *leak) {
		if !slices.ContainsFunc(owners, func(owner *leak) bool { return owner.Type == l.Type && owner.top() == l.top() }) {
			owners = append(owners, l)
		}
	}
	for len(children) > 0 {
		unplaced := map[string]bool{}
		for _, l := range children {
			unplaced[l.Type] = true
		}
		before := len(children)
		children = slices.DeleteFunc(children, func(l *leak) bool {
			owner := ownerOf(l, owners, unplaced)
			if owner != nil {
				l.root = owner.top()
				adopt(l)
			}
			return owner != nil
		})
		if len(children) < before {
			continue
		}
		i := slices.IndexFunc(children, func(l *leak) bool { return !l.acquire.InCounted() })
		if i < 0 { // they only wait for each other
			for _, l := range children {
				l.root = root
			}
			return
		}
		l := children[i]
		c.promote(l, root.Verdict)
		adopt(l)
		children = slices.Delete(children, i, i+1)
	}
}

// promote makes a finding of a child. Its history is paired again, now that the pointer to it is known to be no reference.
func (c *Chooser) promote(l *leak, verdict report.Verdict) {
	if l.Verdict, l.Root = verdict, nil; verdict == report.Cycle {
		l.Verdict = report.Lost
	}
	t := l.trace
	i := indexOf(t.Stack, t.History)
	if i < 0 {
		t.History = nil // its first change alone would mislead
		return
	}
	t.History = slices.Clone(t.History)
	own := &t.History[i]
	own.Unreleased, own.Held = own.Unreleased+own.Held, 0
	c.findAcquire(l)
}

// ownerOf returns the one of owners whose release would free l, or nil. If l is in a
// field of a type whose own place is still open, it waits for that.
func ownerOf(l *leak, owners []*leak, unplaced map[string]bool) *leak {
	if l.acquire == nil {
		return owners[0]
	}
	if i := slices.IndexFunc(owners, func(owner *leak) bool { return l.acquire.BelongsTo(owner.Type) }); i >= 0 {
		return owners[i]
	}
	for typ := range unplaced {
		if l.acquire.BelongsTo(typ) && typ != l.Type {
			return nil
		}
	}
	if i := slices.IndexFunc(owners, func(owner *leak) bool { return l.acquire.MayBeReleasedBy(owner.Type, l.acquire.fault()) }); i >= 0 {
		return owners[i]
	}
	return nil
}

// top returns the finding that l is part of.
func (l *leak) top() *leak {
	for l.root != nil {
		l = l.root
	}
	return l
}

// foldUnseen folds the children that the tracker cannot see. Where a count lies
// behind a pointer, it knows only that number, and not the struct with the other fields.
func foldUnseen(leaks []*leak) {
	var parents []*leak
	for _, l := range leaks {
		if l.acquire != nil && l.Likely && l.acquire.CountsByPointer(l.Type) {
			parents = append(parents, l)
		}
	}
	for _, l := range leaks {
		if l.acquire == nil || l.Verdict == report.Indirect || !l.acquire.fault().IsCleared() {
			continue
		}
		var nearest *leak
		for _, p := range parents {
			isNearer := nearest == nil || pairing.Closeness(p.acquire.stack, l.acquire.stack) > pairing.Closeness(nearest.acquire.stack, l.acquire.stack)
			if p.top() != l && p.trace.Test == l.trace.Test && l.acquire.BelongsTo(p.Type) && isNearer {
				nearest = p
			}
		}
		if nearest != nil && (nearest.Verdict != report.Indirect || nearest.root != nil) {
			l.Verdict, l.Cycle, l.root = report.Indirect, nil, nearest
		}
	}
}

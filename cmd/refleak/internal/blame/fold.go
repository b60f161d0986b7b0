package blame

import (
	"cmp"
	"slices"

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
		if l.Verdict, l.Root = root.Verdict, nil; l.Verdict == report.Cycle {
			l.Verdict = report.Lost
		}
		if indexOf(l.trace.Stack, l.trace.History) < 0 {
			l.trace.History = nil // its first change alone would mislead
		}
		adopt(l)
		children = slices.Delete(children, i, i+1)
	}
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
func (l *leak) top() *leak { return cmp.Or(l.root, l) }

package contract

import "slices"

// A Module is what the packages of a module and of its dependencies say about callees.
// The zero Module knows nothing.
type Module struct {
	callees         map[string]Callee
	implementations map[string][]Implementation // by shape
}

// Add takes in one package's descriptions. A package may be added twice, with and without its tests.
func (m *Module) Add(callees []Callee, implementations []Implementation) {
	if m.callees == nil {
		m.callees, m.implementations = map[string]Callee{}, map[string][]Implementation{}
	}
	for _, c := range callees {
		m.callees[c.ID] = c
	}
	known := map[string]int{}
	for _, impl := range implementations {
		all := m.implementations[impl.Shape]
		if _, counted := known[impl.Shape]; !counted {
			known[impl.Shape] = len(all)
		}
		if !slices.ContainsFunc(all[:known[impl.Shape]], func(other Implementation) bool {
			return other.Name == impl.Name && slices.Equal(other.Keeps, impl.Keeps)
		}) {
			m.implementations[impl.Shape] = append(all, impl)
		}
	}
}

// Callee returns the description of an assumption's subject.
func (m *Module) Callee(a Assumption) Callee { return m.callees[a.Subject] }

// Stands reports whether a finding that depends on s may be reported: each of its open
// assumptions is confirmed, and none of the trusted ones is refuted. If the finding lies in the tests
// of a package, tests names it, and the mocks there count too.
func (m *Module) Stands(s Set, tests string) bool {
	for a := range s.All() {
		if a.Trusted && m.refutes(a) || !a.Trusted && !m.Confirms(a, tests) {
			return false
		}
	}
	return true
}

// Concerns reports whether one of the assumptions is about a callee that any package could implement.
func (m *Module) Concerns(s Set) bool {
	return s.Filter(func(a Assumption) bool { return m.Callee(a).Shape != "" }) != ""
}

// refutes reports whether some implementation does the opposite of what a claims.
func (m *Module) refutes(a Assumption) bool {
	return a.Claim != Guess && slices.ContainsFunc(m.Implementations(a, ""), func(impl Implementation) bool {
		return slices.ContainsFunc(impl.kept(a.Opposite()), func(k Kept) bool { return !k.Idle && !k.Assumes.IsOpen() })
	})
}

// Confirms reports whether every implementation of a's subject keeps its claim. One that forwards
// to another interface keeps it if the implementations of that do. It takes at least one
// that does the work itself: wrappers alone prove nothing.
func (m *Module) Confirms(a Assumption, tests string) bool {
	grounded := false
	for work, seen := []Assumption{a}, map[Assumption]bool{a: true}; len(work) > 0; work = work[1:] {
		implementations := m.Implementations(work[0], tests)
		if len(implementations) == 0 {
			return false
		}
		for _, impl := range implementations {
			if !impl.Agrees(work[0]) {
				return false
			}
			for _, k := range impl.kept(work[0]) {
				grounded = grounded || !k.Idle && !k.Assumes.IsOpen()
				for next := range k.Assumes.Open().All() {
					if !seen[next] {
						seen[next], work = true, append(work, next)
					}
				}
			}
		}
	}
	return grounded
}

// Favours reports whether a claims that a result is owned, some implementation is sure to give
// a reference, and none of the others is seen to lend one. A caller cannot tell which it reaches.
func (m *Module) Favours(a Assumption, tests string) bool {
	implementations := m.Implementations(a, tests)
	lends := func(impl Implementation) bool { return slices.Contains(impl.Lends, a.Index) }
	gives := func(impl Implementation) bool {
		return slices.ContainsFunc(impl.kept(a), func(k Kept) bool { return !k.Idle && !k.Assumes.IsOpen() })
	}
	return a.Claim == Owned && slices.ContainsFunc(implementations, gives) && !slices.ContainsFunc(implementations, lends)
}

// Implementations returns the bodies that a call of a's subject may reach.
func (m *Module) Implementations(a Assumption, tests string) []Implementation {
	all := m.implementations[m.callees[a.Subject].Shape]
	return slices.DeleteFunc(slices.Clone(all), func(impl Implementation) bool { return impl.Tests != "" && impl.Tests != tests })
}

// Agrees reports whether the body keeps a's claim, in all the calls that a is about.
func (impl Implementation) Agrees(a Assumption) bool {
	if a.When == Always && (a.Claim == Borrow || a.Claim == Consume) {
		return len(impl.kept(a)) == 2
	}
	return len(impl.kept(a)) > 0
}

func (impl Implementation) kept(a Assumption) []Kept {
	return slices.DeleteFunc(slices.Clone(impl.Keeps), func(k Kept) bool {
		return k.Claim != a.Claim || k.Index != a.Index || a.When != Always && k.When != a.When
	})
}

package firstcontact

// A scope starts with no references, and is swept once it has none again.
type scope struct {
	refs  int
	owner any
}

func (s *scope) incRef() { s.refs++ }
func (s *scope) decRef() { s.refs-- }

type scopes struct {
	byName map[string]*scope
	find   func(string) any
	watch  func(*scopes)
}

func (m *scopes) scopeFor(name string) *scope {
	s, ok := m.byName[name]
	if !ok {
		m.watch(m)
		s = &scope{owner: name}
		m.byName[name] = s
	}
	s.incRef()
	return s
}

func (m *scopes) ownerOf(name string) any {
	s := m.scopeFor(name)
	defer s.decRef()
	return s.owner
}

func (m *scopes) ownerAndPin(name string) bool {
	s := m.scopeFor(name) // want `s, from m.scopeFor, is never released`
	return s.owner != nil
}

func (m *scopes) incRefByName(name string) { m.find(name).(*scope).incRef() }

type span struct {
	root  *scope
	edges []*scope
}

func (s *span) attach() { s.root.incRef(); s.edges = []*scope{s.root} }

func (s *span) visit() {
	s.attach()
	s.root.decRef()
	s.edges = nil
}

func (s *span) done() {
	for _, edge := range s.edges {
		edge.decRef()
	}
}

package report

// life shows where the memory that a site has used was released, and where it had been acquired. Only -sanitize knows.
func (p *printer) life(t Trace) {
	p.stack("released:", Trace{Stack: t.Released})
	p.stack("acquired:", Trace{Stack: t.Acquired})
}

// UsesMemory reports whether s is a use of released memory, rather than a count raised from zero.
func UsesMemory(s *Site) bool { return len(s.Traces) > 0 && len(s.Traces[0].Released) > 0 }

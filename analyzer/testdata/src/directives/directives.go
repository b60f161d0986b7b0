package directives

import "github.com/refleak/refleak/sharedptr"

type ref = sharedptr.Ptr[int]

type sink interface {
	//refleak:consume p
	take(p ref)
	//refleak:borrow p
	look(p ref)
	//refleak:owned
	make() ref
	//refleak:borrowed
	lend() ref
}

func obeys(s sink) {
	p := s.make()
	s.look(p)
	s.take(p)
	_ = s.lend()
}

func disobeys(s sink) {
	s.look(s.make()) // want `the reference from s.make is never put`
	p := s.make()
	s.take(p)
	p.Put()        // want `p is put twice`
	s.lend().Put() // want `only borrowed, so it must not be put here`
}

//refleak:consume p
func keepsItsWord(p ref) { p.Put() }

//refleak:consume p
func breaksItsWord(p ref) int { return p.Value() } // want `^p is declared as consumed, but is never put$`

//refleak:borrow p
func putsALoan(p ref) { p.Put() } // want `^p is only borrowed`

func ignored(p ref) {
	p.Get() //refleak:ignore kept for the life of the process
	//refleak:ignore likewise
	p.Get()
	p.Get() // want `discarded`
}

//refleak:ignore all of these are kept
func ignoredWhole(p ref) {
	p.Get()
	p.Get()
}

func misused(p ref) {
	p.Value() //refleak:ignore stale // want `silences nothing`
	p.Get()   //refleak:ignore // want `needs a reason` `discarded`
}

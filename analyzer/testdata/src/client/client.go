package client

import "github.com/refleak/refleak/analyzer/testdata/src/library"

func correct(s library.Source) error {
	p, err := library.Open(1)
	if err != nil {
		return err
	}
	if library.Look(p) > 1 {
		library.Die()
		return nil
	}
	defer library.Pin(p)()
	library.Take(p)
	library.Take(s.Next())
	return nil
}

func faulty(s library.Source) error {
	p, err := library.Open(1) // want `p, from library.Open, is never put`
	if err != nil {
		return err
	}
	library.Look(p)
	library.Pin(p)         // want `discarded`
	library.Look(s.Next()) // want `the reference from s.Next is never put`
	return nil
}

func nothingToCall() { _ = library.NewDocument() }

func forgetsClose() {
	_ = library.NewSession() // want `discarded`
}

func refill(e *library.Envelope, s library.Source) {
	e.Close()
	e.Body = s.Next()
}

func overfill(e *library.Envelope, s library.Source) {
	if library.Look(e.Body) == 0 {
		e.Body = s.Next() // want `the reference that field Body holds is dropped here`
	}
}

func forward(from, to *library.Envelope) {
	to.Close()
	to.Body = from.Body.Get()
}

func forwardWithoutGet(from, to *library.Envelope) {
	to.Close()
	to.Body = from.Body // want `field Body will be put, but gets no reference of its own here`
}

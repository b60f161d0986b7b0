package asserts

import "github.com/refleak/refleak/sharedptr"

func catch(f func()) (cause any) {
	defer func() { cause = recover() }()
	f()
	return nil
}

func call(f func()) { f() }

func provokes() {
	catch(func() { _, _ = open(0) })
	catch(func() {
		p := sharedptr.New(1, nil)
		p.Put()
		p.Put()
	})
}

func provokesNothing() {
	call(func() { _, _ = open(1) }) // want `discarded`
	call(func() {
		p := sharedptr.New(1, nil)
		p.Put()
		p.Put() // want `p is put twice`
	})
}

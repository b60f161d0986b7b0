package owners

import "errors"

type script interface{ run(func(name string) int) }

func loadBuffer(name string) (*buffer, error) {
	if name == "" {
		return nil, errors.New("no name")
	}
	return newBuffer(), nil
}

// One command frees its buffer early, which does not make the buffer the caller's.
func register(s script) {
	all := map[string]*buffer{}
	open := func(name string) *buffer {
		b, _ := loadBuffer(name)
		all[name] = b
		return b
	}
	defer func() {
		for _, b := range all {
			b.free()
		}
	}()
	s.run(func(name string) int {
		b := open(name)
		return b.size()
	})
	s.run(func(name string) int {
		b := open(name)
		delete(all, name)
		defer b.free()
		return b.size()
	})
}

func registerNothing(s script) {
	open := func() *buffer { return newBuffer() }
	s.run(func(string) int { return open().size() }) // want `the reference from open is never released`
}

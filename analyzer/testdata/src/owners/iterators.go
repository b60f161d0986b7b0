package owners

import "iter"

func yieldFromHelper(yield func(*buffer) bool) {
	emit := func() bool { return yield(newBuffer()) }
	_ = emit() && emit()
}

func yieldShared(in iter.Seq[*buffer]) iter.Seq[*buffer] {
	return func(yield func(*buffer) bool) {
		for b := range in {
			b.ref()
			if !yield(b) {
				return
			}
		}
	}
}

func yieldUnlessEmpty(yield func(*buffer) bool) {
	emit := func() bool {
		b := newBuffer() // want `b, from newBuffer, is not released on every path`
		return b.size() == 0 || yield(b)
	}
	_ = emit() && emit()
}

// Every stage in sight takes its argument over, so one that the caller supplies may too.
type stage func(*buffer) *buffer

func replace() stage {
	return func(b *buffer) *buffer { b.free(); return newBuffer() }
}

func before(next stage) stage {
	return func(b *buffer) *buffer { b.free(); return next(newBuffer()) }
}

// Nothing in this package shows what measure does.
func measureWith(measure func(*buffer) int) int {
	return measure(newBuffer())
}

type bundle struct{ items []*buffer }

func (l *bundle) each(visit func(*buffer)) {
	for _, b := range l.items {
		visit(b)
	}
}

func (l *bundle) add()     { l.items = append(l.items, newBuffer()) }
func (l *bundle) release() { l.each(func(b *buffer) { b.free() }) }

type idleBundle struct{ items []*buffer }

func (l *idleBundle) add()     { l.items = append(l.items, newBuffer()) }
func (l *idleBundle) release() {} // want `release does not release field items`

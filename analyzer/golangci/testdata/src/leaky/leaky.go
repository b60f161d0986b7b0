package leaky

type buf struct {
	refs int
	data []byte
}

func newBuf() *buf     { return &buf{refs: 1} }
func (b *buf) retain() { b.refs++ }

func (b *buf) release() {
	if b.refs--; b.refs == 0 {
		b.data = nil
	}
}

func use(n int) {
	b := newBuf() // want `not released on every path \(leaky.go:19: when n > 0; leaky.go:20: this return drops it\)$`
	if n > 0 {
		return
	}
	b.release()
}

package owners

// The code after these loops is reached, although two turns do not show how.

type tree struct {
	content  *buffer
	children []*tree
}

func (t *tree) visit() {
	for _, child := range t.children {
		child.visit()
	}
}

func freeAfterRecursion(t *tree) {
	b := newBuffer()
	t.visit()
	b.free()
}

func dropAfterRecursion(t *tree) int {
	b := newBuffer() // want `b, from newBuffer, is never released`
	t.visit()
	return b.size()
}

func freeAfterCounting(data []byte) {
	marks := 0
	for _, c := range data {
		if c != 0 {
			marks++
		}
	}
	if marks > 10 {
		newBuffer().free()
	}
}

func dropAfterCounting(data []byte) {
	marks := 0
	for _, c := range data {
		if c != 0 {
			marks++
		}
	}
	if marks > 10 {
		newBuffer() // want `discarded`
	}
}

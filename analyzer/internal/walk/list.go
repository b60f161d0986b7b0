package walk

// A list is an immutable stack, which paths share. Its digest identifies its elements.
type list[T any] struct {
	top    T
	rest   *list[T]
	digest uint64
}

func (l *list[T]) push(top T, id uint64) *list[T] { return &list[T]{top, l, mix(l.hash(), id)} }

func (l *list[T]) pop() *list[T] {
	if l == nil {
		return nil
	}
	return l.rest
}

func (l *list[T]) hash() uint64 {
	if l == nil {
		return 0
	}
	return l.digest
}

func (l *list[T]) all(yield func(T) bool) {
	for ; l != nil && yield(l.top); l = l.rest {
	}
}

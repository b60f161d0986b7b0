package firstcontact

// A cache counts its entries by hand, and keeps them in order in a list.
type cacheEntry[T any] struct {
	refs       int
	value      T
	next, prev *cacheEntry[T]
}

type lruCache[T any] struct {
	table map[string]*cacheEntry[T]
	order cacheEntry[T]
	evict func(T)
}

func link[T any](list, e *cacheEntry[T]) {
	e.next, e.prev = list, list.prev
	e.prev.next, e.next.prev = e, e
}

func (c *lruCache[T]) lookUp(key string) *cacheEntry[T] {
	e, ok := c.table[key]
	if !ok {
		return nil
	}
	e.next.prev, e.prev.next = e.prev, e.next
	link(&c.order, e)
	e.refs++
	return e
}

func (c *lruCache[T]) insert(key string, value T) *cacheEntry[T] {
	e := &cacheEntry[T]{refs: 2, value: value}
	link(&c.order, e)
	c.table[key] = e
	return e
}

func (c *lruCache[T]) unref(e *cacheEntry[T]) {
	if e.refs--; e.refs == 0 {
		c.evict(e.value)
	}
}

func (c *lruCache[T]) forget() { c.table = nil }

func cached(c *lruCache[int], key string) int {
	e := c.lookUp(key)
	if e == nil {
		e = c.insert(key, 1)
	}
	defer c.unref(e)
	return e.value
}

func cachedAndPinned(c *lruCache[int], key string) int {
	e := c.lookUp(key) // want `e, from c.lookUp, is never released`
	if e == nil {
		e = c.insert(key, 1) // want `e, from c.insert, is not released`
	}
	return e.value
}

// The chain from first owns the segments, and last is only a cursor.
type chainLink struct {
	refs int
	next *chainLink
}

func newChainLink() *chainLink { return &chainLink{refs: 1} }
func (l *chainLink) ref()      { l.refs++ }

func (l *chainLink) unref() {
	if l.refs--; l.refs == 0 {
		l.next = nil
	}
}

type chain struct{ first, last *chainLink }

func (c *chain) grow() {
	c.last.next = newChainLink()
	c.last = c.last.next
}

func (c *chain) close() {
	for l := c.first; l != nil; {
		dead := l
		l = l.next
		dead.unref()
	}
	c.first, c.last = nil, nil
}

func growAndClose() {
	l := newChainLink()
	c := &chain{l, l}
	c.grow()
	c.close()
}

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

package owners

// A lookup holds a reference if it was a hit.
type lookup struct{ b *buffer }

func (l lookup) hit() bool { return l.b != nil }

func (l lookup) bytes() []byte {
	if l.b == nil {
		return nil
	}
	return l.b.data
}

type cache struct {
	entries []*buffer
	recent  *buffer // one of the entries, so it owns nothing
}

func (c *cache) find(key int) lookup {
	if key >= len(c.entries) {
		return lookup{}
	}
	b := c.entries[key]
	b.ref()
	return lookup{b}
}

func (c *cache) firstHit() lookup {
	if l := c.find(1); l.bytes() != nil {
		return l
	}
	if l := c.find(2); l.hit() {
		return l
	}
	return lookup{}
}

func (c *cache) firstMiss() lookup {
	if l := c.find(1); !l.hit() { // want `the reference in l.b, from c.find, is never released`
		return l
	}
	return lookup{}
}

func (c *cache) remember(key int) *buffer {
	b := c.entries[key]
	c.recent = b
	b.ref()
	return b
}

func (c *cache) recentSize() int {
	c.remember(0).free()
	c.recent.ref()
	defer c.recent.free()
	return c.recent.size()
}

func (c *cache) close() {
	for _, b := range c.entries {
		b.free()
	}
	c.recent = nil
	c.reset()
}

func (c *cache) grow() { c.entries = append(c.entries, newBuffer()) }

// Its caller has seen to the entries.
func (c *cache) reset() {
	clear(c.entries)
	c.entries = c.entries[:0]
}

func (c *cache) forget() {
	for _, b := range c.entries {
		println(b.size())
	}
	c.entries = nil // want `the reference that field entries holds is dropped here`
}

func (c *cache) reorder(positions []int) {
	moved := make([]*buffer, len(positions))
	for i, to := range positions {
		moved[to] = c.entries[i]
	}
	for i := range moved {
		if moved[i] == nil {
			moved[i] = newBuffer()
		}
	}
	c.entries = moved
}

func (c *cache) cachedOrLoaded(key int, load func() *buffer) *buffer {
	if key < len(c.entries) {
		return c.entries[key]
	}
	return load()
}

// That one caller gives up the cache's reference does not make the result the caller's.
func (c *cache) evict(load func() *buffer)         { c.cachedOrLoaded(0, load).free() }
func (c *cache) sizeOfOne(load func() *buffer) int { return c.cachedOrLoaded(0, load).size() }

type envelope interface{ ack() }

type parcel struct{ content *buffer }

func (p *parcel) ack()         { p.content.free() }
func (p *parcel) name() string { return "parcel" }

type courier interface {
	carry(envelope)
	label(interface{ name() string })
}

func ship(c courier) { c.carry(&parcel{newBuffer()}) }

func labelOnly(c courier) {
	c.label(&parcel{newBuffer()}) // want `the reference from newBuffer is never released`
}

const checking = false

func (c *cache) mustMiss() {
	if l := c.find(1); checking && l.b != nil {
		panic("hit")
	}
}

func (c *cache) mayHit() {
	if l := c.find(1); checking && l.b != nil { // want `the reference in l.b, from c.find, is never released`
		println("hit")
	}
}

func isOurs(b *buffer) bool { return b.size() > 0 }

func freeIfOurs(b *buffer) {
	if isOurs(b) {
		b.free()
	}
}

func copyThenFree() []byte {
	b := newBuffer()
	defer b.free()
	return append([]byte(nil), b.data...)
}

func freeThenCopy() []byte {
	b := newBuffer()
	b.free()
	return append([]byte(nil), b.data...) // want `^b is used after it was released$`
}

func (c *cache) copyOfNothing(to int) []*buffer {
	var none []*buffer
	copied := make([]*buffer, to+1)
	for i := range none {
		copied[to] = none[i]
	}
	copied[to] = none[to]
	return copied
}

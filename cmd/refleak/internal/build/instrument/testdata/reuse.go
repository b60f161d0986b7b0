package p

type count int32

func (c *count) init()          { *c = 1 }
func (c *count) incRef()        { *c++ }
func (c *count) decRef() bool   { *c--; return *c == 0 }
func (c *count) isShared() bool { return *c > 1 }

type Page struct {
	refs count
	next *Page
}

var free *Page

func get() *Page {
	if p := free; p != nil {
		free = p.next
		return p
	}
	p := new(Page)
	p.refs.init()
	return p
}

func (p *Page) Retain() { p.refs.incRef() }

func (p *Page) Release() {
	if !p.refs.isShared() || p.refs.decRef() {
		p.next, free = free, p
	}
}

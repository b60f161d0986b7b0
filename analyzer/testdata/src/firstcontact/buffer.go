// Package firstcontact has shapes from code that the analyzer first got wrong, each correct one beside a broken twin.
package firstcontact

type Buf struct {
	refs int
	Data []byte
}

var spare []*Buf

func newBuf() *Buf       { return &Buf{refs: 1} }
func (b *Buf) size() int { return len(b.Data) }
func (b *Buf) retain()   { b.refs++ }

func (b *Buf) tryRetain() bool {
	if b.refs == 0 {
		return false
	}
	b.refs++
	return true
}

func (b *Buf) release() {
	if b.refs--; b.refs == 0 {
		spare = append(spare, b)
	}
}

// Package gpu has bodies that hide what they do, so only its conventions tell.
package gpu

type Device interface {
	Load() (Texture, error)
	Peek() Texture
	Find(keep bool) Texture
	Either() Texture
	Salvage() (Texture, error)
	Draw(tex Texture)
	Cache(tex Texture)
	Submit(tex Texture) error
	Stash(tex Texture)
	Gather(into *[]Texture)
	Each(f func())
	Lazily(f func())
	Clone(all []Texture) []Texture
	Die()
}

type Texture interface {
	Up()
	TryUp() bool
	Down()
	Pin()
	Add(n int)
	Absent() bool
	Present() bool
}

type Slot struct{ id int }

func (s *Slot) Open() {}
func (s *Slot) Fill() {}
func (s *Slot) Up()   {}
func (s *Slot) Down() {}

type Box struct{ slot *Slot }

func (b Box) Copy() Box     { return b }
func (b Box) Down()         {}
func (b *Box) Clear()       {}
func (b Box) Inside() *Slot { return b.slot }

type Depth struct{ refs int }

func (d *Depth) Retain()  { d.refs++ }
func (d *Depth) Release() { d.refs-- }

func leaks(d Device) {
	if tex, err := d.Load(); err == nil {
		d.Draw(tex)
	}
}

func releasesALoan(d Device) { d.Peek().Down() }

func right(d Device) {
	if tex, err := d.Load(); err == nil && d.Submit(tex) != nil {
		tex.Down()
	}
}

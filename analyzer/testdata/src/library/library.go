package library

import (
	"errors"
	"os"

	"github.com/refleak/refleak/sharedptr"
)

type Ref = sharedptr.Ptr[int]

type Source interface{ Next() Ref }

type counter int

func (c counter) Next() Ref { return sharedptr.New(int(c), nil) }

func Open(n int) (Ref, error) {
	if n < 0 {
		return Ref{}, errors.New("negative")
	}
	return sharedptr.New(n, nil), nil
}

func Look(p Ref) int { return p.Value() }

func Take(p Ref) { p.Put() }

func Pin(p Ref) (unpin func()) { return p.Get().Put }

func Die() { os.Exit(1) }

// A Document counts in private, and offers no way to count down.
type Document struct{ state Ref }

func NewDocument() Document { return Document{sharedptr.New(0, nil)} }

type Session struct{ state Ref }

func NewSession() Session { return Session{sharedptr.New(0, nil)} }

func (s Session) Close() { s.state.Put() }

// An Envelope owns what its importers put in it.
type Envelope struct{ Body Ref }

func Seal(n int) *Envelope { return &Envelope{sharedptr.New(n, nil)} }

func (e *Envelope) Close() { e.Body.Put() }

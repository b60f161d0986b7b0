package hook

import (
	_ "unsafe" // for linkname

	"github.com/refleak/refleak/internal/rt/resource"
)

//go:linkname putting github.com/refleak/refleak/internal/rt/probe.putting
func putting(pool, object any, isCarrier bool)

//go:linkname drawn github.com/refleak/refleak/internal/rt/probe.drawn
func drawn(object any, sure bool)

//go:linkname poolIn github.com/refleak/refleak/internal/rt/probe.poolIn
func poolIn(value any) (isPool, embedsPool bool)

type (
	getter = interface{ Get() any }
	putter = interface{ Put(any) }
)

// Put is sync.Pool's. Some pools hold objects with the count set for the next user, and may drop them.
func Put(pool putter, object any) {
	pooled(resource.Parked, object)
	putting(pool, object, false)
	pool.Put(object)
}

// PutCarrier is Put for a struct that has just been given a slice, only to take that into the pool.
func PutCarrier(pool putter, carrier any) {
	putting(pool, carrier, true)
	pool.Put(carrier)
}

// Get is sync.Pool's.
func Get(pool getter) any {
	object := pool.Get()
	drawn(object, true)
	pooled(resource.Drawn, object)
	return object
}

// Putter wraps the receiver of a Put that is called later, or may not be a sync.Pool's.
func Putter(receiver putter) putter {
	if isPool, _ := poolIn(receiver); isPool {
		return watchedPutter{receiver}
	}
	return receiver
}

// Getter is Putter for Get. A Get that went unseen would make the next Put look like a second one.
func Getter(receiver getter) getter {
	if isPool, embedsPool := poolIn(receiver); isPool || embedsPool {
		return watchedGetter{receiver, isPool}
	}
	return receiver
}

// GetWith wraps the method expression (*sync.Pool).Get.
func GetWith[P getter](func(P) any) func(P) any { return func(pool P) any { return Get(pool) } }

type watchedPutter struct{ pool putter }

func (w watchedPutter) Put(object any) { Put(w.pool, object) }

type watchedGetter struct {
	pool getter
	// sure is false if the method may be the embedding type's own.
	sure bool
}

func (w watchedGetter) Get() any {
	if w.sure {
		return Get(w.pool)
	}
	object := w.pool.Get()
	drawn(object, false)
	return object
}

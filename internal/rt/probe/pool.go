package probe

import (
	"reflect"
	"sync"
	_ "unsafe" // for linkname

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

//go:linkname putting
//go:noinline
func putting(pool, object any, isCarrier bool) {
	if isCarrier {
		object = live.Carried(object)
	}
	live.PoolPut(pool, object, goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
}

//go:linkname drawn
//go:noinline
func drawn(object any, sure bool) {
	if live.MayBeCarrier(object) {
		live.PoolGet(live.Carried(object), false, goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
	}
	live.PoolGet(object, sure, goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
}

//go:linkname poolIn
func poolIn(value any) (isPool, embedsPool bool) {
	const deepest = 3
	_, isPool = value.(*sync.Pool)
	return isPool, !isPool && value != nil && embeds(reflect.TypeOf(value), deepest)
}

// embeds reports whether t may have its methods from a sync.Pool.
func embeds(t reflect.Type, depth int) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[sync.Pool]() || t.Kind() == reflect.Interface {
		return true
	}
	for i := 0; t.Kind() == reflect.Struct && depth > 0 && i < t.NumField(); i++ {
		if f := t.Field(i); f.Anonymous && embeds(f.Type, depth-1) {
			return true
		}
	}
	return false
}

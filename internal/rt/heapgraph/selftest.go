package heapgraph

import (
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// layoutsHold reports whether this runtime lays out spans, maps and channels as
// the walk believes. It finds out by walking a structure whose contents it knows.
var layoutsHold = sync.OnceValue(func() (hold bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { hold = recover() == nil && hold }()
	return goruntime.KnowsSpans() && findsAll()
})

type needle struct{ count, _ uintptr }

type haystack struct {
	small, large map[int]*needle
	queue        chan *needle
	list         []*needle
}

// planted is a global so that it is allocated in the heap.
var planted *haystack

func findsAll() bool {
	const large = 20 // more than a map keeps in a single group
	needles := make([]needle, large+3)
	planted = &haystack{small: map[int]*needle{0: &needles[0]}, large: map[int]*needle{}, queue: make(chan *needle, 2), list: []*needle{&needles[1]}}
	planted.queue <- &needles[2]
	for i := range large {
		planted.large[i] = &needles[3+i]
	}

	root := Node(len(needles))
	b := newBuilder(nil, len(needles)+1)
	for i := range needles {
		b.counters = append(b.counters, counterAt{uintptr(unsafe.Pointer(&needles[i].count)), Node(i)})
	}
	b.scanRegion(region{root, 1, unsafe.Pointer(planted), b.shapes.of(reflect.TypeFor[haystack]())})
	reached := slices.Concat(b.finish().Components([]Node{root})...)
	return len(slices.DeleteFunc(reached, func(n Node) bool { return n >= root })) == len(needles)
}

package hook

// The functions in this file stand in for some of the standard library's and the language's.

// Recovered wraps the result of recover.
func Recovered(value any) any {
	if value != nil {
		recovered()
	}
	return value
}

// Collect calls gc, which is runtime.GC, unless the tracker has to collect in its place.
func Collect(gc func()) {
	if !collect() {
		gc()
	}
}

// Free calls free, which is debug.FreeOSMemory, once the tracker has let go of what is lost.
func Free(free func()) {
	collect()
	free()
}

// AllocsPerRun calls measure, which is testing.AllocsPerRun, and returns what that gives without tracking.
func AllocsPerRun(measure func(int, func()) float64, runs int, f func()) float64 {
	return plainAllocations(measure(runs, f))
}

// Once wraps the address of a sync.Once whose Do is about to be called.
func Once[O any](once *O) *O {
	onceCalled(addressIn(once))
	return once
}

// Testing begins each test, example and benchmark. One that another has called, with its t or as a subtest, is part of that.
func Testing(name string, t any) {
	if named, ok := t.(interface{ Name() string }); !ok || addressIn(t) == nil || named.Name() == name {
		testBegins(name)
	}
}

// Parallel is t.Parallel.
func Parallel(t interface {
	Name() string
	Parallel()
}) {
	t.Parallel()
	testResumes(t.Name())
}

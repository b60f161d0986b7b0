package sanitize

// A patch changes the functions whose names match a pattern, of which there must be one.
type patch struct {
	// pattern is as for path.Match. A method is spelled Type.Name.
	pattern string
	// Only one of these is set. Prologue becomes the first statement, name the function's name, and
	// enable turns on the checks that it has under "if msanenabled". In the allocator those stay off.
	prologue, name string
	enable         bool
}

// patches has, by import path, all that is changed by name.
var patches = map[string][]patch{
	"runtime": {
		{pattern: "msanread", name: "_"},
		{pattern: "msanwrite", name: "_"},
		{pattern: "msanmove", name: "_"},
		{pattern: "strhash", name: "unchecked_strhash"},

		{pattern: "*slicecopy", enable: true},
		{pattern: "growslice", enable: true},
		{pattern: "slice*tostring*", enable: true},
		{pattern: "reflect_typedmemmove", enable: true},
		{pattern: "convT*", enable: true},
		{pattern: "selectgo", enable: true},

		{pattern: "concatstrings", prologue: "for _, s := range a { refleakText(s) }"},
		{pattern: "concatbytes", prologue: "for _, s := range a { refleakText(s) }"},
		{pattern: "stringtoslice*", prologue: "refleakText(s)"},
		{pattern: "reflect_memmove", prologue: "msanmove(to, from, n)"},
		{pattern: "gobytes", prologue: "msanread(unsafe.Pointer(p), uintptr(n))"},
		{pattern: "gostring", prologue: "msanread(unsafe.Pointer(p), 1)"},
		{pattern: "gostringn", prologue: "msanread(unsafe.Pointer(p), uintptr(l))"},
		{pattern: "chansend", prologue: "msanread(unsafe.Pointer(c), 1)"},
		{pattern: "chanrecv", prologue: "msanread(unsafe.Pointer(c), 1)"},
		{pattern: "closechan", prologue: "msanread(unsafe.Pointer(c), 1)"},
		{pattern: "selectgo", prologue: "for _, c := range unsafe.Slice(cas0, nsends+nrecvs) { msanread(unsafe.Pointer(c.c), 1) }"},
		{pattern: "mapIterStart", prologue: "msanread(unsafe.Pointer(m), 1)"},
		{pattern: "mapclear", prologue: "msanread(unsafe.Pointer(m), 1)"},
		{pattern: "mapdelete", prologue: "msanread(unsafe.Pointer(m), 1)"},
	},
	"internal/runtime/maps": {
		{pattern: "runtime_map*", prologue: "refleakAccess(unsafe.Pointer(m), 1)"},
		{pattern: "runtime_map*_faststr", prologue: "refleakAccess(unsafe.Pointer(unsafe.StringData(key)), uintptr(len(key)))"},
	},
	"internal/poll": {
		{pattern: "FD.Writev", prologue: "for _, b := range *v { refleakBytes(b) }"},
	},
	"sync": {
		{pattern: "Pool.Put", prologue: "if refleakPut != nil && x != nil { p, x = refleakPut(p, x) }"},
		{pattern: "Pool.Get", name: "refleakGet"},
	},
	"syscall": {
		{pattern: "Syscall", prologue: "if refleakTakes(trap, a1, a2) { return 0, 0, 0 }"},
		{pattern: "Syscall6", prologue: "if refleakTakes(trap, a1, a2) { return 0, 0, 0 }"},
	},
}

// additions returns the files that a package gains.
func additions(importPath, arch string) [][]byte {
	switch importPath {
	case "runtime":
		if arch == "amd64" {
			return [][]byte{added("runtime.go"), added("check_amd64.go")}
		}
		return [][]byte{added("runtime.go"), added("check.go")}
	case "internal/runtime/maps":
		return [][]byte{added("maps.go")}
	case "internal/poll":
		return [][]byte{checksFor("poll")}
	case "sync", "syscall":
		return [][]byte{added(importPath + ".go")}
	}
	return nil
}

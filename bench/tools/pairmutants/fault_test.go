package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlantedFaultsKeepTheirPlaces(t *testing.T) {
	const text = `package p
func f() {
	pool.Put(a)
	pool.Put(new(T))
}
func g() {
	s := C.CString("")
	defer C.free(unsafe.Pointer(s))
}
`
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", text, 0)
	require.NoError(t, err)
	faults := faultsOf(source{fset, []*ast.File{file}}.releases(map[place]releaser{{"p.go", 3}: {}, {"p.go", 4}: {}, {"p.go", 8}: {frees: true}}))
	require.Len(t, faults, 3)
	assert.Len(t, batchesOf(faults), 2)

	put, removal := faults[0], faults[2]
	b := batch{put, removal}
	assert.Contains(t, b.planted("p.go", text), "\tpool.Put(a)\npool.Put(a)\n")
	assert.Contains(t, b.planted("p.go", text), "\t_ = unsafe.Pointer(s)\n")
	for line, want := range map[int][2]bool{3: {true, false}, 4: {true, false}, 5: {}, 7: {}, 8: {false, true}, 9: {}} {
		p := b.original(place{"p.go", line})
		assert.Equal(t, want, [2]bool{put.isNamedBy(p), removal.isNamedBy(p)}, "line %d", line)
	}
}

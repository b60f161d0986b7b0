package sanitize

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// The function that cgo writes for C.free asks package sanitizer first, which holds the block back.
// To learn its size and to free it later, that needs two C functions: each package brings them.
// What cgo writes for any other function checks the pointers that it passes, since C's own accesses are not seen.
// It makes its call through package sanitizer, which so gets the blocks that a library's own free function has freed.

var (
	wrapperHead = regexp.MustCompile(`(?m)^func _C2?func_\w+\((p0 .*)\{$`)
	callOfC     = []byte("_cgo_runtime_cgocall(_cgo")
	// comment matches those that a package which asks for C89 would not compile.
	comment      = regexp.MustCompile(`//.*`)
	pointerParam = regexp.MustCompile(`\b(p\d+) (\*|unsafe\.Pointer)`)
)

const (
	freePrologue = ` if _refleak_hold(p0, &_refleak_size, &_refleak_free) { return };`

	goDeclarations = `
//go:linkname _refleak_check runtime.msanread
//go:noescape
func _refleak_check(p unsafe.Pointer, size uintptr)

//go:linkname _refleak_watch %[1]s.WatchCall
func _refleak_watch(through *byte, function unsafe.Pointer, argument uintptr) int32

//go:cgo_import_static refleak_call
//go:linkname _refleak_call refleak_call
var _refleak_call byte

//go:linkname _refleak_hold %[1]s.HoldBlock
func _refleak_hold(block unsafe.Pointer, size, free *byte) bool

//go:cgo_import_static refleak_size
//go:linkname _refleak_size refleak_size
var _refleak_size byte

//go:cgo_import_static refleak_free
//go:linkname _refleak_free refleak_free
var _refleak_free byte
`
)

//go:embed c/cgo.c
var cDefinitions []byte

// Cgo patches the files that cgo has just written to dir. Sanitizer is the import path of that package.
func Cgo(dir, sanitizer string) error {
	goName, cName := filepath.Join(dir, "_cgo_gotypes.go"), filepath.Join(dir, "_cgo_export.c")
	goText, err := os.ReadFile(goName)
	if err != nil || !bytes.Contains(goText, callOfC) {
		return err
	}
	cText, err := os.ReadFile(cName)
	if err != nil {
		return err
	}
	goText = bytes.ReplaceAll(goText, callOfC, []byte("_refleak_watch(&_refleak_call, _cgo"))
	goText = fmt.Appendf(wrapperHead.ReplaceAllFunc(goText, withPrologue), goDeclarations, sanitizer)
	return errors.Join(os.WriteFile(goName, goText, 0o600), os.WriteFile(cName, append(cText, comment.ReplaceAll(cDefinitions, nil)...), 0o600))
}

func withPrologue(head []byte) []byte {
	parts, head := wrapperHead.FindSubmatch(head), slices.Clone(head)
	if bytes.HasPrefix(head, []byte("func _Cfunc_free(p0 unsafe.Pointer)")) {
		return append(head, freePrologue...)
	}
	for _, param := range pointerParam.FindAllSubmatch(parts[1], -1) {
		head = fmt.Appendf(head, " _refleak_check(unsafe.Pointer(%s), 1);", param[1])
	}
	return head
}

package sanitize

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
)

// redirected has the files of internal/bytealg that define what the compiler calls to compare strings.
var redirected = map[string]string{"equal": "memequal", "compare": "cmpstring"}

// PatchesAssembly reports whether Assembly changes any file of the package.
func PatchesAssembly(importPath string) bool {
	return importPath == "runtime" || importPath == "internal/bytealg"
}

// Assembly returns the new text of an assembly file of such a package, or nil if it stays as it is.
func Assembly(importPath, arch, name string, text []byte) ([]byte, error) {
	base := filepath.Base(name)
	text = fmt.Appendf(nil, "#line 1 %q\n%s", name, text) // tracebacks keep the file's name
	if importPath == "runtime" && base == "asm_"+arch+".s" {
		// Since Go 1.27 that function is in Go, and only a patch renames it.
		text = bytes.Replace(text, []byte("TEXT runtime·strhash<"), []byte("TEXT runtime·unchecked_strhash<"), 1)
		if arch == "amd64" {
			text = append(text, added("check_amd64.s")...)
		}
		return text, nil
	}
	for stem, function := range redirected {
		if importPath != "internal/bytealg" || base != stem+"_"+arch+".s" {
			continue
		}
		// The function keeps its name, and jumps to one that checks and then calls its body.
		head := regexp.MustCompile(`(?m)^TEXT runtime·` + function + `(<ABIInternal>\(SB\).*)$`)
		if len(head.FindAll(text, -1)) != 1 {
			return nil, misfit(base + " does not define " + function)
		}
		checker, body := "runtime·refleak_"+function+"<ABIInternal>(SB)", "; TEXT runtime·unchecked_"+function+"$1"
		if arch == "arm64" && function == "memequal" {
			// There its callers leave no room to spill the arguments in, which a Go function needs.
			framed := "TEXT runtime·memequal<ABIInternal>(SB),NOSPLIT,$$32-0; NO_LOCAL_POINTERS; CALL " + checker + "; RET"
			return append([]byte("#include \"funcdata.h\"\n"), head.ReplaceAll(text, []byte(framed+body))...), nil
		}
		return head.ReplaceAll(text, []byte("$0; JMP "+checker+body)), nil
	}
	return nil, nil
}

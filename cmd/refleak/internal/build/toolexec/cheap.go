package toolexec

import (
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/instrument"
)

//go:embed c/cheap.c
var cHeapSource []byte

// cHeapFlags returns the linker's flags that add cheap.c to a program that needs it. The C compiler is that program's linker already.
func (t tool) cHeapFlags(facts map[string]instrument.Facts) ([]string, error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(facts)), func(f instrument.Facts) bool { return f.UsesCHeap }) {
		return nil, nil
	}
	source := filepath.Join(filepath.Dir(t.option("-o")), "refleak_heap.c")
	added := `-O2 -fPIC -w -x c "` + source + `" -x none -ldl`
	if slices.Contains(t.args, "-asan") || slices.Contains(t.args, "-msan") {
		added += " -DREFLEAK_OTHER_MALLOC"
	}
	// Of several such flags only the last counts.
	var given string
	for i, arg := range t.args[:len(t.args)-1] {
		if name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "="); name == "extldflags" && hasValue {
			given = value
		} else if name == "extldflags" {
			given = t.args[i+1]
		}
	}
	return []string{"-linkmode=external", "-extldflags=" + given + " " + added}, os.WriteFile(source, cHeapSource, 0o600)
}

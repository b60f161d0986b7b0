package toolexec

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/sanitize"
)

// SanitizeMarker is the compiler flag that every package has under -sanitize. It
// keeps what is built then apart in the build cache, from one version of refleak to the next.
func SanitizeMarker() string { return sanitizePrefix + sanitize.Key() }

const sanitizePrefix = "-refleak-sanitize="

// sanitized returns the step that runs the named tool under -sanitize, given the one that would without.
func sanitized(name string, step func(tool) (int, error)) func(tool) (int, error) {
	return func(t tool) (status int, err error) {
		switch {
		case name == "compile":
			t, err = t.withChecks()
		case name == "asm" && sanitize.PatchesAssembly(importPath()):
			t, err = t.withPatchedAssembly()
		}
		if err != nil {
			return 0, err
		}
		// The standard library frees little C memory, and cannot refer to the tracker, which is built against it.
		if status, err = step(t); status == 0 && err == nil && name == "cgo" && t.option("-objdir") != "" && !t.isStandard() {
			err = sanitize.Cgo(t.option("-objdir"), t.plan.Sanitizer)
		}
		return status, err
	}
}

// isStandard is for tools other than the compiler, which are not told. They lie in GOROOT/pkg/tool/OS_ARCH.
func (t tool) isStandard() bool {
	_, err := os.Stat(filepath.Join(t.path, "../../../../src", importPath()))
	return err == nil
}

// withChecks returns the compiler with the flags that add the checks, and with a standard package's files patched.
func (t tool) withChecks() (tool, error) {
	t.args = slices.DeleteFunc(slices.Clone(t.args), func(arg string) bool { return strings.HasPrefix(arg, sanitizePrefix) })
	if !strings.HasPrefix(importPath(), path.Dir(t.plan.Sanitizer)+"/") {
		t.args = slices.Concat(sanitize.CompilerFlags, t.args)
	}
	if !slices.Contains(t.args, "-std") {
		return t, nil
	}
	sources, err := t.sources()
	if err != nil {
		return t, err
	}
	texts := map[string][]byte{}
	for _, s := range sources {
		texts[s.name] = s.text
	}
	changed, added, err := sanitize.Standard(importPath(), build.Default.GOARCH, texts)
	for _, s := range sources {
		if text, ok := changed[s.name]; ok && err == nil {
			t, err = t.withCopy(s.argument, text)
		}
	}
	for i, text := range added {
		name := t.scratch(fmt.Sprint("refleak", i, ".go"))
		t.args, err = append(t.args, name), errors.Join(err, os.WriteFile(name, text, 0o600))
	}
	return t, err
}

func (t tool) withPatchedAssembly() (tool, error) {
	for _, name := range t.args {
		if filepath.Ext(name) != ".s" {
			continue
		}
		text, err := os.ReadFile(name)
		if whole, _ := filepath.Abs(name); err == nil { // the file has been read, so its folder is there
			text, err = sanitize.Assembly(importPath(), build.Default.GOARCH, whole, text)
		}
		if err == nil && text != nil {
			t, err = t.withCopy(name, text)
		}
		if err != nil {
			return t, err
		}
	}
	return t, nil
}

// withCopy returns t with other text in place of one of its files.
func (t tool) withCopy(argument string, text []byte) (tool, error) {
	name := t.scratch(strings.TrimSuffix(filepath.Base(argument), filepath.Ext(argument)) + ".refleak" + filepath.Ext(argument))
	return t.replacing(argument, name), os.WriteFile(name, text, 0o600)
}

// scratch names a file in the package's own temporary folder, which the go command trims from the paths that tools record.
func (t tool) scratch(base string) string { return filepath.Join(filepath.Dir(t.option("-o")), base) }

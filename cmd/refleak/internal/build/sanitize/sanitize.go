// Package sanitize changes the standard library, as it is being compiled, so that package sanitizer
// hears of every access to released memory.
//
// With -msan the compiler calls the runtime at each load and store. The go command is not given that
// flag, so no C library comes with it, and the calls reach the functions in added/ instead. The rest
// covers what the compiler leaves out: the runtime itself, assembly, and the bytes of strings.
//
// Any change to this package, even to a comment, has every user build the standard library again.
package sanitize

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"sync"
)

// CompilerFlags make the compiler call the checks. It would otherwise take -msan to ask for checkptr too.
var CompilerFlags = []string{"-msan", "-d=checkptr=0"}

//go:embed sanitize.go patches.go apply.go unseen.go assembly.go added
var source embed.FS

// Key changes whenever the same standard library would be patched differently.
var Key = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, _ error) error { // it is in memory
		data, _ := source.ReadFile(name)
		sum.Write(data)
		return nil
	})
	return fmt.Sprintf("%.8x", sum.Sum(nil))
})

func added(name string) []byte {
	data, err := source.ReadFile("added/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	return data
}

func misfit(what string) error {
	return fmt.Errorf("-sanitize does not fit this version of Go: %s; a newer refleak may know it", what)
}

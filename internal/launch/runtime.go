package launch

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/version"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal"
	"github.com/refleak/refleak/internal/atomicfile"
	"github.com/refleak/refleak/internal/gocmd"
)

const (
	ownModule = "github.com/refleak/refleak"
	// privateModule is the path of the tracker that instrumented code reports
	// to. Being a copy, it fits whichever version of refleak the program
	// imports, and shows nothing new to a test that asks tracker what is live.
	privateModule = "refleak.invalid/private"
	probePath     = privateModule + "/internal/probe"

	minimumGo = "1.26"
)

// compileFlags are those that change how the standard library is compiled. The
// private tracker must be built against the same one as the program.
var compileFlags = strings.Fields("asan asmflags buildmode gcflags installsuffix linkshared msan pgo race tags toolexec trimpath")

// buildTracker compiles the private tracker and returns it with its dependencies, probe last.
func buildTracker(env gocmd.Env, flags gocmd.Flags) ([]*gocmd.Package, error) {
	if version.IsValid(env.GOVERSION) && version.Compare(env.GOVERSION, "go"+minimumGo) < 0 {
		return nil, fmt.Errorf("this needs Go %s or later, but the go command here is %s", minimumGo, env.GOVERSION)
	}
	dir, err := unpackTracker(filepath.Join(env.GOCACHE, "refleak"))
	if err != nil {
		return nil, fmt.Errorf("unpacking the tracker: %w", err)
	}
	args := slices.Concat(gocmd.ListArgs(), flags.Args(), []string{"-export", probePath})
	// The user's module may have chosen a toolchain that this one would not.
	cmd := exec.Command(filepath.Join(env.GOROOT, "bin", "go"), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=readonly")
	packages, err := gocmd.List(cmd)
	if err != nil {
		return nil, fmt.Errorf("building the tracker: %w", err)
	}
	return packages, nil
}

// unpackTracker returns a folder under root that has the tracker as a module.
// The go command's cache keys include the folder, so it is named by its content.
func unpackTracker(root string) (string, error) {
	files, err := trackerFiles()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%s %d %s", name, len(files[name]), files[name])
	}
	dir := filepath.Join(root, fmt.Sprintf("%.8x", sum.Sum(nil)))
	if isComplete(dir, files) {
		return dir, nil
	}
	// Cleaners delete files by age, and other runs may be here too, so each file is put in place whole.
	for name, data := range files {
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		if err == nil {
			err = atomicfile.Write(name, func(w io.Writer) error {
				_, err := w.Write(data)
				return err
			})
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}

func isComplete(dir string, files map[string][]byte) bool {
	for name, data := range files {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() != int64(len(data)) {
			return false
		}
	}
	return true
}

func trackerFiles() (map[string][]byte, error) {
	files := map[string][]byte{"go.mod": []byte("module " + privateModule + "\n\ngo " + minimumGo + "\n")}
	return files, fs.WalkDir(internal.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		data, err := internal.Source.ReadFile(name)
		files["internal/"+name] = bytes.ReplaceAll(data, []byte(ownModule), []byte(privateModule))
		return err
	})
}

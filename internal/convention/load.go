package convention

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
)

const (
	// FileName is the name of the conventions file, which lies beside go.mod.
	FileName = "refleak.conventions"

	// FileVariable is the environment variable that lists further conventions files, as PATH
	// lists folders. They apply to every package, so this is how the main module's rules
	// reach the analysis of its dependencies.
	FileVariable = "REFLEAK_CONVENTIONS"

	maxFileSize = 4 << 20
)

//go:embed builtin/*.conventions
var builtinFiles embed.FS

var builtinSections = sync.OnceValues(func() ([]*section, error) {
	entries, err := builtinFiles.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	var all []*section
	for _, entry := range entries {
		content, err := builtinFiles.ReadFile("builtin/" + entry.Name())
		if err != nil {
			return nil, err
		}
		sections, err := parse(&file{name: entry.Name(), content: content, builtin: true}, "")
		if err != nil {
			return nil, err
		}
		all = append(all, sections...)
	}
	return all, nil
})

// Load returns the rules for the packages in dir: those of [Files], then the built-in ones.
func Load(dir string) (*Table, error) {
	table := &Table{dir: dir}
	for _, name := range Files(dir) {
		sections, err := parseFile(name)
		if err != nil {
			return nil, err
		}
		table.sections = append(table.sections, sections...)
	}
	builtin, err := builtinSections()
	table.sections = append(table.sections, builtin...)
	return table, err
}

// Files returns the conventions files that apply in dir: those that [FileVariable] lists, and
// the one at the root of dir's module, if it exists.
func Files(dir string) []string {
	files := filepath.SplitList(os.Getenv(FileVariable))
	if root := ModuleRoot(dir); root != "" {
		own := filepath.Join(root, FileName)
		if _, err := os.Lstat(own); !errors.Is(err, fs.ErrNotExist) && !slices.Contains(files, own) {
			files = append(files, own)
		}
	}
	return files
}

// ModuleRoot returns the nearest folder at or above dir that has a go.mod, or "".
func ModuleRoot(dir string) string {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func parseFile(name string) ([]*section, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, maxFileSize>>20)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	content = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)))
	return parse(&file{name: name, content: content}, modulePath(filepath.Dir(name)))
}

// modulePath returns the path of the module whose root is dir, or "".
func modulePath(dir string) string {
	gomod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return modfile.ModulePath(gomod)
}

// importPath returns the import path of the package in dir, or "" outside a module.
func importPath(dir string) string {
	root := ModuleRoot(dir)
	dir, _ = filepath.Abs(dir) // ModuleRoot is empty if this fails
	rel, err := filepath.Rel(root, dir)
	if err != nil {
		return ""
	}
	return path.Join(modulePath(root), filepath.ToSlash(rel))
}

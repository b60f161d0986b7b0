package vet

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/convention"
)

// mainModules returns the folders of the main module, or of the workspace's modules, and those
// that the workspace puts in place of others.
func mainModules() (dirs, replaced []string) {
	// If the go command is unhappy, go vet itself is about to say why.
	out, _ := gocmd.Output(exec.Command("go", "env", "GOWORK"))
	work := strings.TrimSpace(string(out))
	if data, err := os.ReadFile(work); err == nil {
		if f, err := modfile.ParseWork(work, data, nil); err == nil {
			for _, use := range f.Use {
				dirs = append(dirs, resolve(filepath.Dir(work), use.Path))
			}
			return dirs, replacementDirs(filepath.Dir(work), f.Replace)
		}
	}
	if root := convention.ModuleRoot("."); root != "" {
		dirs = append(dirs, root)
	}
	return dirs, nil
}

// editableModules returns the folders of the modules whose files can change under the same version:
// the main ones, and those that they replace with a folder.
func editableModules() []string {
	dirs, replaced := mainModules()
	for _, dir := range dirs {
		if data, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if f, err := modfile.Parse("go.mod", data, nil); err == nil {
				replaced = append(replaced, replacementDirs(dir, f.Replace)...)
			}
		}
	}
	return append(dirs, replaced...)
}

func replacementDirs(base string, replacements []*modfile.Replace) (dirs []string) {
	for _, r := range replacements {
		if r.New.Version == "" {
			dirs = append(dirs, resolve(base, r.New.Path))
		}
	}
	return dirs
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// conventionsIn returns the conventions files that apply in any of dirs.
func conventionsIn(dirs []string) []string {
	var files []string
	for _, dir := range dirs {
		for _, name := range convention.Files(dir) {
			if !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
}

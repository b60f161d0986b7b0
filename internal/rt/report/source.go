package report

import (
	"cmp"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const maxSourceSize = 16 << 20

// Sources finds the code that a report's frames point to. A report may come
// from anywhere, so only regular files of Go source are ever shown.
type Sources struct {
	program    string
	made       time.Time
	dir        string
	root       string // of the module that dir is in
	modulePath string
	overlay    map[string]string
	files      map[string]*Source
}

// A Source is a Go file on this machine.
type Source struct {
	Path  string
	Lines []string
	// Newer is set if the file was written after the program started, so
	// that its lines may have moved.
	Newer bool
}

// NewSources returns the sources of r, as seen from the current folder.
func NewSources(r Report) *Sources {
	s := &Sources{program: r.Program, made: cmp.Or(r.Started, r.Time), overlay: r.Overlay, files: map[string]*Source{}}
	s.dir, _ = os.Getwd() // without it, paths stay absolute
	s.root, s.modulePath = enclosingModule(s.dir)
	return s
}

func enclosingModule(dir string) (root, modulePath string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			continue
		}
		for line := range strings.Lines(string(data)) {
			if words := strings.Fields(line); len(words) >= 2 && words[0] == "module" {
				return dir, strings.Trim(words[1], `"`)
			}
		}
	}
	return "", ""
}

// File returns the file of f, or nil. Code that was built elsewhere, or with
// -trimpath, is looked up by its package in the current module.
func (s *Sources) File(f Frame) *Source {
	source, seen := s.files[f.File]
	if seen {
		return source
	}
	for _, name := range s.candidates(f) {
		if source = s.read(name); source != nil {
			break
		}
	}
	s.files[f.File] = source
	return source
}

func (s *Sources) candidates(f Frame) []string {
	names := []string{filepath.FromSlash(f.File)}
	pkg, _ := splitFunction(f.Function)
	if pkg == "main" {
		pkg = s.program
	}
	pkg = strings.ReplaceAll(strings.TrimSuffix(pkg, "_test"), "%2e", ".")
	for _, name := range []string{f.File, pkg + "/" + path.Base(f.File)} {
		if rest, ok := strings.CutPrefix(name, s.modulePath+"/"); ok && s.root != "" && filepath.IsLocal(rest) {
			names = append(names, filepath.Join(s.root, rest))
		}
	}
	return names
}

func (s *Sources) read(name string) *Source {
	// Merely touching a network path makes Windows log in to its host.
	if filepath.Ext(name) != ".go" || len(filepath.VolumeName(name)) > len("C:") {
		return nil
	}
	target, replaced := s.overlay[name]
	if !replaced {
		if target, _ = filepath.EvalSymlinks(name); filepath.Ext(target) != ".go" {
			return nil
		}
	}
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceSize {
		return nil
	}
	data, err := os.ReadFile(target)
	if err != nil || !startsWithPackageClause(data) {
		return nil
	}
	return &Source{
		Path:  name,
		Lines: strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"),
		Newer: !s.made.IsZero() && info.ModTime().After(s.made),
	}
}

func startsWithPackageClause(data []byte) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(data)), data, nil, 0)
	_, first, _ := s.Scan()
	_, second, _ := s.Scan()
	return first == token.PACKAGE && second == token.IDENT
}

// Line returns line n without its indentation, or "" if there is none. The
// source may be nil.
func (s *Source) Line(n int) string {
	if s == nil || n < 1 || n > len(s.Lines) {
		return ""
	}
	return strings.TrimSpace(s.Lines[n-1])
}

// Path returns the file of f as an editor would open it: relative to the
// current folder if it is below it.
func (s *Sources) Path(f Frame) string {
	name := f.File
	if source := s.File(f); source != nil {
		name = source.Path
	}
	if rel, err := filepath.Rel(s.dir, name); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(name)
}

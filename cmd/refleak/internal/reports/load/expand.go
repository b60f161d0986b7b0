package load

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var hostAndPort = regexp.MustCompile(`^[\w.\-\[\]:]*:\d+(/|$)`)

// expand turns the user's names into sources, the newest files first, since
// these are likely to supersede the others.
func (l *Loader) expand(ctx context.Context, names []string) ([]*source, error) {
	var sources []*source
	for _, name := range names {
		info, err := os.Stat(name)
		switch {
		case name == "-":
			sources = append(sources, stream("standard input", func() ([]byte, error) { return readAll(os.Stdin) }))
		case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"), err != nil && hostAndPort.MatchString(name):
			u, err := handlerURL(name)
			if err != nil {
				return nil, err
			}
			sources = append(sources, l.service(ctx, u))
		case err != nil:
			return nil, named(name, err)
		case info.IsDir():
			files, err := folder(name)
			if err != nil {
				return nil, err
			}
			sources = append(sources, files...)
		case info.Mode().IsRegular():
			sources = append(sources, file(name, info))
		default:
			sources = append(sources, stream(name, func() ([]byte, error) { return readPipe(name) }))
		}
	}
	// A file that is named, and also found in a folder, counts as named.
	slices.SortStableFunc(sources, func(a, b *source) int { return cmp.Compare(min(len(a.folder), 1), min(len(b.folder), 1)) })
	seen := map[string]bool{}
	sources = slices.DeleteFunc(sources, func(s *source) bool {
		repeated := seen[s.name]
		seen[s.name] = true
		return repeated
	})
	slices.SortStableFunc(sources, func(a, b *source) int { return b.modified.Compare(a.modified) })
	return sources, nil
}

// folder lists the files below dir, except hidden ones, which is how a
// snapshot that is still being written is named.
func folder(dir string) ([]*source, error) {
	var sources []*source
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Join(dir, path)
		switch {
		case err != nil:
			return named(name, err)
		case path != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			s := file(name, info)
			s.folder = dir
			sources = append(sources, s)
		}
		return nil
	})
	if err == nil && len(sources) == 0 {
		err = named(dir, errNoSnapshots)
	}
	return sources, err
}

var errNoSnapshots = errors.New("no snapshots in the folder")

package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/refleak/refleak/internal/report"
	"github.com/refleak/refleak/internal/snapshot"
)

// A source is one snapshot, which can be read more than once.
type source struct {
	name     string
	open     func() (io.ReadCloser, error)
	modified time.Time
	// folder is what the user named, if the file was found in it.
	folder string
}

// errSkipped is for a file in a folder that is no snapshot and does not claim to be.
var errSkipped = errors.New("skipped")

func (s *source) read() (r report.Report, err error) {
	file, err := s.open()
	if err == nil {
		defer file.Close()
		r, err = snapshot.Read(file)
	}
	switch {
	case err == nil:
		return r, nil
	case s.folder != "" && errors.Is(err, fs.ErrNotExist): // a running service prunes its old snapshots
		return r, errSkipped
	case s.folder != "" && errors.Is(err, snapshot.ErrForeign) && !strings.HasSuffix(s.name, ".pb.gz"):
		return r, errSkipped
	}
	return r, named(s.name, err)
}

// named returns err as one safe line that starts with the name of its source.
func named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return errors.New(report.Printable(fmt.Sprintf("%s: %v", name, err)))
}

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
			sources = append(sources, stream(redacted(u), func() ([]byte, error) { return l.fetch(ctx, *u) }))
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
	seen := map[string]bool{}
	sources = slices.DeleteFunc(sources, func(s *source) bool {
		repeated := seen[s.name]
		seen[s.name] = true
		return repeated
	})
	slices.SortStableFunc(sources, func(a, b *source) int { return b.modified.Compare(a.modified) })
	return sources, nil
}

func redacted(u *url.URL) string {
	shown := *u
	shown.User, shown.RawQuery = nil, ""
	return shown.String()
}

func file(name string, info fs.FileInfo) *source {
	return &source{
		name:     filepath.Clean(name),
		modified: info.ModTime(),
		open:     func() (io.ReadCloser, error) { return os.Open(name) },
	}
}

// stream is a source that gives its bytes only once, so they are kept.
func stream(name string, get func() ([]byte, error)) *source {
	get = sync.OnceValues(get)
	return &source{name: name, modified: time.Now(), open: func() (io.ReadCloser, error) {
		data, err := get()
		return io.NopCloser(bytes.NewReader(data)), err
	}}
}

func readPipe(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readAll(f)
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, snapshot.MaxSize+1))
	if len(data) > snapshot.MaxSize {
		return nil, snapshot.ErrTooLarge
	}
	return data, err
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

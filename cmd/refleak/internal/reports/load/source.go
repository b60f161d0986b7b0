package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/snapshotfile"
)

// A source is one snapshot, which can be read more than once.
type source struct {
	name     string
	open     func() (io.ReadCloser, error)
	modified time.Time
	// folder is what the user named, if the file was found in it.
	folder string
	// notes are for its report. Opening it may set them.
	notes []string
}

// errSkipped is for a file in a folder that is no snapshot and does not claim to be.
var errSkipped = errors.New("skipped")

func (s *source) read() (r report.Report, err error) {
	file, err := s.open()
	if err == nil {
		defer file.Close()
		r, err = snapshotfile.Read(file)
	}
	switch {
	case err == nil:
		r.Notes = append(r.Notes, s.notes...)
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

package toolexec

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"

	"github.com/refleak/refleak/internal/convention"
)

// A Log is the file in which the wrapper notes how the build went. The exit
// status of go test is the same for a failed build as for a failed test.
type Log string

// A Program is one that was linked. The zero Program stands in the log for a tool that failed.
type Program struct {
	Path     string
	Packages []Package
}

// A Package says what was rewritten in one package of a program, and what could not be.
type Package struct {
	Path    string
	Tracked []string
	Gaps    []convention.Gap
	// UsesPools says that it calls a sync.Pool.
	UsesPools bool
}

func (l Log) add(p Program) error {
	file, err := os.OpenFile(string(l), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(p), file.Close())
}

// Read returns the programs that were linked, and whether any tool failed.
func (l Log) Read() (linked []Program, failed bool) {
	data, _ := os.ReadFile(string(l)) // there is none if nothing was built
	for entry := range bytes.Lines(data) {
		var p Program
		if json.Unmarshal(entry, &p) != nil || p.Path == "" {
			failed = true
		} else {
			linked = append(linked, p)
		}
	}
	return linked, failed
}

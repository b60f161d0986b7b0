package toolexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/instrument"
)

// A package's facts travel in its compiled archive, as a member that the go
// command's tools pass over. So they are in the build cache for just as long as the code is.

const (
	factsMember = "refleak"
	archiveHead = "!<arch>\n"
	// A member's header has its name in the first 16 bytes, and its size in the 10 before the last two.
	headerSize = 60
)

func writeFacts(archive string, facts instrument.Facts) error {
	data, err := json.Marshal(facts)
	if err != nil || string(data) == "{}" {
		return err
	}
	file, err := os.OpenFile(archive, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s", factsMember, 0, 0, 0, 0o644, len(data), data, strings.Repeat("\x00", len(data)%2))
	return errors.Join(err, file.Close())
}

// readFacts returns none for an archive that has none.
func readFacts(archive string) (facts instrument.Facts, err error) {
	file, err := os.Open(archive)
	if err != nil {
		return facts, err
	}
	defer file.Close()
	for offset := int64(len(archiveHead)); ; {
		var header [headerSize]byte
		if _, err := file.ReadAt(header[:], offset); errors.Is(err, io.EOF) {
			return facts, nil
		} else if err != nil {
			return facts, err
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[48:58])), 10, 64)
		if err != nil {
			return facts, fmt.Errorf("%s is no archive", archive)
		}
		if offset += headerSize; strings.TrimSpace(string(header[:16])) == factsMember {
			return facts, json.NewDecoder(io.NewSectionReader(file, offset, size)).Decode(&facts)
		}
		offset += size + size%2
	}
}

// importedFacts returns those of the packages in scope that the tool may read, by import path.
func (t tool) importedFacts() (map[string]instrument.Facts, error) {
	config, err := t.importConfig()
	all := map[string]instrument.Facts{}
	for path, archive := range config.archives {
		if _, inScope := t.plan.Conventions[t.plan.Scope.subject(path)]; inScope && err == nil {
			all[path], err = readFacts(archive)
		}
	}
	return all, err
}

package toolexec

import (
	"errors"
	"os"
	"strings"
)

// A Ledger is the file in which the wrapper notes how the build went. The exit
// status of go test is the same for a failed build as for a failed test.
type Ledger string

// failure is the entry for a tool that failed. Any other is a program that was linked.
const failure = "-"

func (l Ledger) note(entry string) error {
	file, err := os.OpenFile(string(l), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(entry + "\n")
	return errors.Join(err, file.Close())
}

// Read returns the import paths of the programs that were linked, and whether any tool failed.
func (l Ledger) Read() (linked map[string]bool, failed bool) {
	data, _ := os.ReadFile(string(l)) // there is none if nothing was built
	linked = map[string]bool{}
	for entry := range strings.FieldsSeq(string(data)) {
		if entry == failure {
			failed = true
		} else {
			linked[entry] = true
		}
	}
	return linked, failed
}

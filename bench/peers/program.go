package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// programNames are the folders of testdata, in the order of the table.
var programNames = []string{
	"countleak", "arrowleak", "doubleput", "stalebytes", "staleshared", "cleak", "cfreed", "coverflow", "datarace", "goroutineleak",
}

// A program is one file with a function Run, which has one fault. Its first line names the fault,
// and a comment gives the line that replaces the faulty one:
//
//	return b.Bytes() // fixed: return bytes.Clone(b.Bytes())
type program struct {
	dir, fault    string
	faulty, fixed string // its source
}

var faultyLine = regexp.MustCompile(`(?m)^.*// fixed:`)

func loadProgram(dir string) (program, error) {
	source, err := os.ReadFile(filepath.Join(dir, filepath.Base(dir)+".go"))
	if err != nil {
		return program{}, err
	}
	if n := len(faultyLine.FindAll(source, -1)); n != 1 {
		return program{}, fmt.Errorf("%s has %d lines marked \"// fixed:\", and needs one", filepath.Base(dir), n)
	}
	faulty := string(source)
	title, _, _ := strings.Cut(faulty, "\n")
	return program{dir: dir, fault: strings.Trim(title, "/ \r"), faulty: faulty, fixed: faultyLine.ReplaceAllString(faulty, "")}, nil
}

// write replaces the program's files with this source, and this test of it.
func (p program) write(source, test string) error {
	name := filepath.Base(p.dir)
	return errors.Join(
		os.WriteFile(filepath.Join(p.dir, name+".go"), []byte(source), 0o666),
		os.WriteFile(filepath.Join(p.dir, name+"_test.go"), []byte("package "+name+"\n"+test), 0o666),
	)
}

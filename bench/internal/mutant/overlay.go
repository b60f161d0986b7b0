package mutant

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/tools/go/packages"
)

// A Statement is one that can be switched off. Its offsets are in bytes.
type Statement struct {
	File       string
	Start, End int
	// ClauseEnd is the end of the file's package clause.
	ClauseEnd int
	// Operand is the range of an expression that must stay in use without the statement.
	Operand [2]int
}

// Replace returns the text of the file with another statement in place of s.
func (s Statement) Replace(text, other string) string { return text[:s.Start] + other + text[s.End:] }

// Disabled returns what stands for s when it is off.
func (s Statement) Disabled(text string) string { return "_ = " + text[s.Operand[0]:s.Operand[1]] }

// Off returns the environment in which the go command builds from the overlay, and its i'th statement is off. With -1 none is.
func (p *Project) Off(i int) []string {
	return []string{fmt.Sprint("MUTANT=", i), "PATH=" + p.Work + string(os.PathListSeparator) + os.Getenv("PATH")}
}

const switchSource = `package mutantswitch

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

var (
	off, _ = strconv.Atoi(os.Getenv("MUTANT"))
	log    = os.Getenv("MUTANT_LOG")
	seen   sync.Map
)

func On(id int) bool {
	if log != "" {
		if _, again := seen.LoadOrStore(id, true); !again {
			f, _ := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
			fmt.Fprintln(f, id)
			f.Close()
		}
	}
	return id != off
}
`

func (p *Project) overlay() string { return filepath.Join(p.Work, "overlay.json") }

// WriteOverlay gives each statement a switch, so that the tests are compiled only once. They must be in order, file by file.
func (p *Project) WriteOverlay(module *packages.Module, statements []Statement) error {
	texts := map[string]string{filepath.Join(module.Dir, "mutantswitch", "switch.go"): switchSource}
	for i, s := range slices.Backward(statements) {
		text, ok := texts[s.File]
		if !ok {
			data, err := os.ReadFile(s.File)
			if err != nil {
				return err
			}
			text = string(data)
		}
		text = s.Replace(text, fmt.Sprintf("if mutantswitch.On(%d) { %s } else { %s }", i, text[s.Start:s.End], s.Disabled(text)))
		if i == 0 || statements[i-1].File != s.File {
			text = text[:s.ClauseEnd] + `; import "` + module.Path + `/mutantswitch"` + text[s.ClauseEnd:]
		}
		texts[s.File] = text
	}
	replace := map[string]string{}
	for name, text := range texts {
		replace[name] = filepath.Join(p.Work, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[name], []byte(text), 0o666); err != nil {
			return err
		}
	}
	data, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	return errors.Join(err, os.WriteFile(p.overlay(), data, 0o666), p.wrapGo())
}

// wrapGo puts a go command in the work folder that builds from the overlay. Given
// -overlay itself, refleak would read the switches in place of the mutant.
func (p *Project) wrapGo() error {
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = env ] || export GOFLAGS=\"$GOFLAGS -overlay=%s\"\nexec '%s' \"$@\"\n", p.overlay(), goCommand)
	return os.WriteFile(filepath.Join(p.Work, "go"), []byte(script), 0o777)
}

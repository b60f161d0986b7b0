package mutant

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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
	_ = os.Remove(p.logFile()) // there may be none
	return []string{fmt.Sprint("MUTANT=", i), "MUTANT_LOG=" + p.logFile(), "PATH=" + p.Work + string(os.PathListSeparator) + os.Getenv("PATH")}
}

func (p *Project) logFile() string { return filepath.Join(p.Work, "log") }

// Reached reports whether a run since the last call of Off has come to the i'th statement.
func (p *Project) Reached(i int) bool {
	log, _ := os.ReadFile(p.logFile()) // there is none after a run that came to no statement
	return slices.Contains(strings.Fields(string(log)), strconv.Itoa(i))
}

const switchSource = `package mutantswitch

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
)

var (
	off, _ = strconv.Atoi(os.Getenv("MUTANT"))
	log    = os.Getenv("MUTANT_LOG")
	seen   sync.Map
	ticks  atomic.Int64
)

func On(id int) bool {
	note(id)
	return id != off
}

func Tick() { ticks.Add(1) }

type Ticks = int64

func Before(then *int64) { *then = ticks.Load() }

func After(id int, then *int64) {
	if ticks.Load() > *then {
		note(id)
	}
}

func note(id int) {
	if log != "" {
		if _, again := seen.LoadOrStore(id, true); !again {
			f, _ := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0666) // also for a module of Go 1.12
			fmt.Fprintln(f, id)
			f.Close()
		}
	}
}
`

func (p *Project) overlay() string { return filepath.Join(p.Work, "overlay.json") }

// WriteOverlay gives each statement a switch, so that the tests are compiled only once.
func (p *Project) WriteOverlay(module *packages.Module, statements []Statement) error {
	var edits []edit
	for i, s := range statements {
		edits = append(edits, edit{s, func(text string) string {
			return fmt.Sprintf("if mutantswitch.On(%d) { %s } else { %s }", i, text[s.Start:s.End], s.Disabled(text))
		}})
	}
	return p.writeEdits(module, edits)
}

// WriteProbes writes an overlay in which Survey counts a statement as run only if one of the effects came about during it.
func (p *Project) WriteProbes(module *packages.Module, statements, effects []Statement) error {
	var edits []edit
	for _, s := range effects {
		s.End = s.Start
		edits = append(edits, edit{s, func(string) string { return "mutantswitch.Tick(); " }})
	}
	for i, s := range statements {
		edits = append(edits, edit{s, func(text string) string {
			form := "{ var then mutantswitch.Ticks; mutantswitch.Before(&then); %[2]s; mutantswitch.After(%[1]d, &then) }"
			if strings.HasPrefix(text[s.Start:], "defer ") {
				form = "{ var then mutantswitch.Ticks; defer mutantswitch.After(%d, &then); %s; defer mutantswitch.Before(&then) }"
			}
			return fmt.Sprintf(form, i, text[s.Start:s.End])
		}})
	}
	return p.writeEdits(module, edits)
}

// An edit makes a statement's replacement from the text of its file.
type edit struct {
	Statement
	replacement func(text string) string
}

func (p *Project) writeEdits(module *packages.Module, edits []edit) error {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(strings.Compare(a.File, b.File), a.Start-b.Start) })
	texts := map[string]string{filepath.Join(module.Dir, "mutantswitch", "switch.go"): switchSource}
	for i, e := range slices.Backward(edits) {
		text, ok := texts[e.File]
		if !ok {
			data, err := os.ReadFile(e.File)
			if err != nil {
				return err
			}
			text = string(data)
		}
		text = e.Replace(text, e.replacement(text))
		if i == 0 || edits[i-1].File != e.File {
			text = text[:e.ClauseEnd] + `; import "` + module.Path + `/mutantswitch"` + text[e.ClauseEnd:]
		}
		texts[e.File] = text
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

package main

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

// The tests are compiled once, from an overlay in which every call has a
// switch. On disk, where refleak reads source, the mutant's call is really gone.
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

func (t *trial) writeOverlay(module *packages.Module, calls []*call) error {
	texts := map[string]string{filepath.Join(module.Dir, "mutantswitch", "switch.go"): switchSource}
	for i, c := range slices.Backward(calls) {
		text, ok := texts[c.place.file]
		if !ok {
			data, err := os.ReadFile(c.place.file)
			if err != nil {
				return err
			}
			text = string(data)
		}
		text = c.replace(text, fmt.Sprintf("if mutantswitch.On(%d) { %s } else { %s }", c.id, text[c.statement.start:c.statement.end], c.disabled(text)))
		if i == 0 || calls[i-1].place.file != c.place.file {
			text = text[:c.clauseEnd] + `; import "` + module.Path + `/mutantswitch"` + text[c.clauseEnd:]
		}
		texts[c.place.file] = text
	}
	replace := map[string]string{}
	for name, text := range texts {
		replace[name] = filepath.Join(t.work, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[name], []byte(text), 0o666); err != nil {
			return err
		}
	}
	data, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	return errors.Join(err, os.WriteFile(t.overlay, data, 0o666))
}

func (c *call) disabled(text string) string { return "_ = " + text[c.receiver.start:c.receiver.end] }

func (c *call) replace(text, statement string) string {
	return text[:c.statement.start] + statement + text[c.statement.end:]
}

// wrapGo puts a go command in the work folder that builds from the overlay. Given
// -overlay itself, refleak would read the switches in place of the mutant.
func (t *trial) wrapGo() error {
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = env ] || export GOFLAGS=\"$GOFLAGS -overlay=%s\"\nexec '%s' \"$@\"\n", t.overlay, goCommand)
	return os.WriteFile(filepath.Join(t.work, "go"), []byte(script), 0o777)
}

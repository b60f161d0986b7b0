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
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/internal/rt/report"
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
	dir, _ = os.Getwd()
	seen   sync.Map
)

func On(id int) bool {
	if log != "" {
		if _, again := seen.LoadOrStore(id, true); !again {
			f, _ := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
			fmt.Fprintln(f, id, dir)
			f.Close()
		}
	}
	return id != off
}
`

// A trial runs the mutants of one module.
type trial struct {
	work, overlay, baseline string
	// unmutated has the references that a package's tests leave as they stand, by folder.
	unmutated map[string]int64
}

func newTrial(work string, module *packages.Module, calls []*call, patterns []string) (*trial, error) {
	t := &trial{work, filepath.Join(work, "overlay.json"), filepath.Join(work, "baseline.json"), map[string]int64{}}
	if err := t.writeOverlay(module, calls); err != nil {
		return nil, err
	}
	logFile := filepath.Join(work, "log")
	if _, err := t.test(-1, []string{"MUTANT_LOG=" + logFile}, append([]string{"-write-baseline", t.baseline}, patterns...)); err != nil {
		return nil, err
	}
	log, err := os.ReadFile(logFile)
	for line := range strings.Lines(string(log)) {
		number, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id, err := strconv.Atoi(number); err == nil && !slices.Contains(calls[id].testedBy, folder) {
			calls[id].testedBy = append(calls[id].testedBy, folder)
		}
	}
	return t, err
}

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

// try returns the findings with c disabled, and whether that leaks anything at all.
func (t *trial) try(c *call) (findings []report.Site, leaks bool, err error) {
	original, err := os.ReadFile(c.place.file)
	if err != nil {
		return nil, false, err
	}
	defer func() { err = errors.Join(err, os.WriteFile(c.place.file, original, 0o666)) }()
	if err := os.WriteFile(c.place.file, []byte(c.replace(string(original), c.disabled(string(original)))), 0o666); err != nil {
		return nil, false, err
	}
	r, err := t.test(c.id, nil, append([]string{"-baseline", t.baseline}, c.testedBy...))
	if err != nil {
		fmt.Println(err)
		return nil, true, nil // a miss
	}
	if *keep != "" {
		err = os.Rename(t.reportFile(), filepath.Join(*keep, c.place.String()+".json"))
	}
	if findings = r.Findings(); err != nil || len(findings) > 0 {
		return findings, true, err
	}
	// Either refleak missed the leak, or the call released something that has no count.
	for _, folder := range c.testedBy {
		if _, known := t.unmutated[folder]; !known {
			if t.unmutated[folder], err = t.left(-1, folder); err != nil {
				return nil, false, err
			}
		}
		if left, err := t.left(c.id, folder); err != nil || left > t.unmutated[folder] {
			return nil, true, err
		}
	}
	return nil, false, nil
}

func (t *trial) left(off int, folder string) (int64, error) {
	r, err := t.test(off, nil, []string{"-fixtures", folder})
	return r.Count(), err
}

func (t *trial) reportFile() string { return filepath.Join(t.work, "report.json") }

// test runs refleak test. Its exit status says nothing: the project's own checks fail for most mutants.
func (t *trial) test(off int, env, args []string) (r report.Report, err error) {
	if err := os.RemoveAll(t.reportFile()); err != nil {
		return r, err
	}
	cmd := exec.Command(*refleak, append([]string{"test", "-vet=off", "-overlay", t.overlay, "-format=json", "-report", t.reportFile()}, args...)...)
	cmd.Dir, cmd.Env = *dir, slices.Concat(os.Environ(), env, []string{fmt.Sprint("MUTANT=", off)})
	out, failure := cmd.CombinedOutput()
	data, err := os.ReadFile(t.reportFile())
	if err != nil {
		return r, fmt.Errorf("no report: %w\n%s", failure, out[max(0, len(out)-2000):])
	}
	return r, json.Unmarshal(data, &r)
}

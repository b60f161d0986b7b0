//go:build refleak_handoff

package handoff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// The linker sets these: the mailbox, for a child process that is started with an environment of
// its own, and the program's name, since the build information has the same for a command and its test.
var linkedMailbox, linkedProgram string

var (
	// The file stays open, since the program may lose the right to open it.
	file       *os.File
	descriptor uintptr
	// These say that a test has begun, and that one has ended without being skipped.
	inTests, tested atomic.Bool
)

// Start arranges for the last report to be sent, if the refleak command is waiting for one.
// It is for init functions, and returns the mailbox if that command itself started this process.
func Start(existing bool) (direct Mailbox) {
	dir := os.Getenv(dirVariable)
	if dir != "" && os.Getenv(ownerVariable) == "" {
		complain(os.Setenv(ownerVariable, strconv.Itoa(os.Getpid())))
	}
	if dir = cmp.Or(dir, linkedMailbox); dir == "" {
		return ""
	}
	var err error
	if file, err = os.CreateTemp(dir, messagePattern); err != nil {
		if Awaited() { // a child may well outlive the command
			complain(err)
		}
		return ""
	}
	descriptor = file.Fd()
	child := !Awaited()
	send(Message{Program: linkedProgram, Existing: existing, Child: child})
	live.OnFirstUse(noteUse)
	callstack.NameEarly()
	goruntime.AtCrash(sendCrash)
	goruntime.AtExit(func(succeeded bool) { sendLast(child, succeeded) })
	if child {
		return ""
	}
	return Mailbox(dir)
}

func send(m Message) { complain(json.NewEncoder(file).Encode(m)) }

// SendFinding sends one that a crash may well follow. If no command is waiting for it, it goes to standard error.
func SendFinding(s report.Site) {
	if file == nil {
		fmt.Fprint(os.Stderr, report.Report{Sites: []report.Site{s}})
		return
	}
	send(Message{Findings: map[string]report.Site{s.File + ":" + strconv.Itoa(s.Line): s}})
}

//go:norace
func noteUse() { goruntime.Write(descriptor, `{"Used":true}`) }

// NoteTest says that a test, an example or a benchmark has begun.
//
//go:norace
func NoteTest() {
	goruntime.HideSync()
	inTests.Store(true)
	goruntime.ShowSync()
}

// NoteTested says that one has ended, and was not skipped.
//
//go:norace
func NoteTested() {
	goruntime.HideSync()
	if descriptor != 0 && !tested.Swap(true) {
		goruntime.Write(descriptor, `{"Tested":true}`)
	}
	goruntime.ShowSync()
}

func complain(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "refleak: cannot hand over the report:", err)
	}
}

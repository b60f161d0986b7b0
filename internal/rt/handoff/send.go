//go:build refleak_handoff

package handoff

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// AtExit sends the message that last makes when the program exits, if the
// refleak command started it. It is for init functions.
func AtExit(last func() Message) {
	dir, owner, pid := os.Getenv(dirVariable), os.Getenv(ownerVariable), strconv.Itoa(os.Getpid())
	// Child processes inherit the variables. They stay silent: tests kill their
	// helper processes, or have them exit halfway, on purpose.
	if dir == "" || owner != "" && owner != pid {
		return
	}
	if owner == "" {
		complain(os.Setenv(ownerVariable, pid))
		if os.Getenv(signalsVariable) == "true" {
			exitOnSignals(dir)
		}
	}
	file, err := os.CreateTemp(dir, messagePattern)
	if err != nil {
		complain(err)
		return
	}
	complain(file.Close())
	send := func(m Message) {
		m.Program = program()
		data, err := json.Marshal(m)
		complain(errors.Join(err, os.WriteFile(file.Name(), data, 0o600)))
	}
	send(Message{}) // so that a crash is noticed
	goruntime.AtExit(func() {
		awaitStragglers()
		m := last()
		dropChildrensHistories(m.Report)
		send(m)
	})
}

// dropChildrensHistories removes the bulk of a report, which nobody needs to
// fix a root. Where each child was made stays.
func dropChildrensHistories(r *report.Report) {
	for _, s := range r.Sites {
		for i := range s.Traces {
			if history := s.Traces[i].History; s.Verdict == report.Indirect && history != nil {
				s.Traces[i].History = history[:1]
			}
		}
	}
}

// awaitStragglers waits for as long as other goroutines keep giving references
// up, as they do just after a server or a test has told them to stop.
func awaitStragglers() {
	const pause, rounds = 10 * time.Millisecond, 100
	left := verdict.Live()
	for i := 0; i < rounds && left > 0 && runtime.NumGoroutine() > 1; i++ {
		time.Sleep(pause)
		before := left
		if left = verdict.Live(); left >= before {
			return
		}
	}
}

func program() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" {
		return info.Path
	}
	return strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
}

// exitOnSignals turns a signal that would kill the program into an exit, which
// reports. A program that handles the signal reports whenever it exits.
func exitOnSignals(dir string) {
	goruntime.InterceptSignals([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM}, func(sig syscall.Signal, handled bool) {
		if file, err := os.OpenFile(filepath.Join(dir, signalsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
			_, err = file.Write([]byte{byte(sig)})
			complain(errors.Join(err, file.Close()))
		}
		if !handled {
			os.Exit(128 + int(sig))
		}
	})
}

func complain(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "refleak: cannot hand over the report:", err)
	}
}

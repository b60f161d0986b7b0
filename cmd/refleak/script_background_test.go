package main

import (
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["await"] = scriptAwait
	scriptCommands["background"] = scriptBackground
}

// scriptAwait, "await NAME FILE [PATTERN]", waits for FILE to match, and sets $NAME to the pattern's last group or to all of the file.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(append(args, "(?s).+")[2])
	var data []byte
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		data, _ = os.ReadFile(ts.MkAbs(args[1]))
		if match := pattern.FindSubmatch(data); match != nil {
			ts.Setenv(args[0], string(match[len(match)-1]))
			return
		}
	}
	ts.Fatalf("%s never matched %s:\n%s", args[1], pattern, data)
}

// scriptBackground, "background LOG PROGRAM ARGS...", runs a program until the script ends, with its output in a file.
func scriptBackground(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command(ts.MkAbs(args[1]), args[2:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), append(os.Environ(), "REFLEAK="+ts.Getenv("REFLEAK")), log, log
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
}

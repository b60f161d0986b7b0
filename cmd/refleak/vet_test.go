package main

import (
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["vettool"] = scriptVetTool }

// scriptVetTool, "vettool", sets $VETTOOL to the path of refleak.
func scriptVetTool(ts *testscript.TestScript, _ bool, _ []string) {
	path, err := exec.LookPath("refleak")
	ts.Check(err)
	ts.Setenv("VETTOOL", path)
}

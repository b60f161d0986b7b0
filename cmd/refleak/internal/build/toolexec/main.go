package toolexec

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// Main runs one tool for the go command, and returns its exit status. The
// arguments are the plan's file, the tool, and the tool's arguments.
func Main(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("only the go command runs this, for refleak run, test and build")
	}
	plan, err := readPlan(args[0])
	if err != nil {
		return 0, err
	}
	t := tool{plan: plan, path: args[1], args: args[2:]}
	if importPath() == "" { // the go command asks each tool for its version, and waits
		return t.become()
	}
	name := strings.TrimSuffix(filepath.Base(t.path), ".exe")
	isMarker := func(arg string) bool { return strings.HasPrefix(arg, markerPrefix) }
	step := tool.run
	switch {
	case name == "link":
		step = tool.link
	case name == "vet" && plan.Joined != nil && plan.Joined[importPath()] == "":
		step = tool.vet
	case name == "compile" && slices.ContainsFunc(t.args, isMarker):
		t.args, step = slices.DeleteFunc(t.args, isMarker), tool.compile
	}
	if plan.Sanitizer != "" {
		step = sanitized(name, step)
	}
	status, err := step(t)
	if err != nil || status != 0 {
		err = errors.Join(err, plan.Log.add(Program{}))
	}
	return status, err
}

package toolexec

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Main runs one tool for the go command, and returns its exit status. The
// arguments are the plan's file, the tool, and the tool's arguments.
func Main(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("only the go command runs this, for refleak run and refleak test")
	}
	plan, err := readPlan(args[0])
	if err != nil {
		return 0, err
	}
	t := tool{plan: plan, path: args[1], args: args[2:]}
	switch strings.TrimSuffix(filepath.Base(t.path), ".exe") {
	case "compile":
		isMarker := func(arg string) bool { return strings.HasPrefix(arg, markerPrefix) }
		if slices.ContainsFunc(t.args, isMarker) {
			t.args = slices.DeleteFunc(t.args, isMarker)
			return t.compile()
		}
	case "link":
		if t.option("-importcfg") != "" {
			if t, err = t.withArchives(plan.Archives); err != nil {
				return 0, err
			}
			// The hand-off at exit needs hooks that the runtime does not export.
			t.args = slices.Insert(t.args, len(t.args)-1, "-checklinkname=0")
		}
	}
	return t.run()
}

// A tool is one call of the compiler, the linker or the like.
type tool struct {
	plan Plan
	path string
	args []string
}

func (t tool) command() *exec.Cmd {
	line := slices.Concat(t.plan.Next, []string{t.path}, t.args)
	return exec.Command(line[0], line[1:]...)
}

func (t tool) run() (int, error) {
	cmd := t.command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// option returns the argument that follows name, or "".
func (t tool) option(name string) string {
	if i := slices.Index(t.args, name); i >= 0 && i+1 < len(t.args) {
		return t.args[i+1]
	}
	return ""
}

// replacing returns t with one argument changed.
func (t tool) replacing(old, arg string) tool {
	t.args = slices.Clone(t.args)
	t.args[slices.Index(t.args, old)] = arg
	return t
}

// An importConfig is the go command's list of the compiled packages that a tool may read.
type importConfig struct {
	text     string
	archives map[string]string
	renamed  map[string]string
}

func (t tool) importConfig() (importConfig, error) {
	data, err := os.ReadFile(t.option("-importcfg"))
	config := importConfig{string(data), map[string]string{}, map[string]string{}}
	for line := range strings.Lines(config.text) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, value, _ := strings.Cut(rest, "=")
		switch verb {
		case "packagefile", "packageshlib":
			config.archives[path] = value
		case "importmap":
			config.renamed[path] = value
		}
	}
	return config, err
}

// withArchives returns t with access to more packages. Those that the build has already stay.
func (t tool) withArchives(archives map[string]string) (tool, error) {
	config, err := t.importConfig()
	if err != nil {
		return t, err
	}
	var more strings.Builder
	for path, archive := range archives {
		if config.archives[path] == "" {
			more.WriteString("packagefile " + path + "=" + archive + "\n")
		}
	}
	name := t.option("-importcfg")
	return t.replacing(name, name+".refleak"), os.WriteFile(name+".refleak", []byte(config.text+"\n"+more.String()), 0o600)
}

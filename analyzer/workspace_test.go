package analyzer_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/analyzer"
)

// A workspace is a temporary module of one-file packages, each with a func Run, beside this module.
type workspace struct {
	dir     string
	sources map[string]string // by package name
}

func newWorkspace(t *testing.T, sources map[string]string) *workspace {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	w := &workspace{dir: t.TempDir(), sources: sources}
	w.write(t, "go.mod", "module example.com/w\n\ngo 1.26\n")
	w.write(t, "go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
	for name, source := range sources {
		w.write(t, name+"/case.go", source)
	}
	return w
}

func (w *workspace) write(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(w.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}

func (w *workspace) env() []string {
	return append(os.Environ(), "GOFLAGS=", "GOWORK="+filepath.Join(w.dir, "go.work"))
}

// A finding is a diagnostic with its place and its fix worked out.
type finding struct {
	line           int
	category, text string
	edits          []edit
}

type edit struct {
	offset int
	text   string
}

// vet returns the findings of each package.
func (w *workspace) vet(t *testing.T) map[string][]finding {
	t.Helper()
	found := map[string][]finding{}
	for _, action := range analyze(t, &packages.Config{Dir: w.dir, Env: w.env()}, "./...") {
		if action.Duration > 100*time.Millisecond {
			t.Logf("%s took %v", action.Package, action.Duration)
		}
		for _, d := range action.Diagnostics {
			f := finding{line: action.Package.Fset.Position(d.Pos).Line, category: d.Category, text: d.Message}
			for _, fix := range d.SuggestedFixes {
				for _, e := range fix.TextEdits {
					f.edits = append(f.edits, edit{action.Package.Fset.Position(e.Pos).Offset, string(e.NewText)})
				}
			}
			name := filepath.Base(action.Package.PkgPath)
			found[name] = append(found[name], f)
		}
	}
	return found
}

func analyze(t *testing.T, config *packages.Config, patterns ...string) []*checker.Action {
	t.Helper()
	config.Mode = packages.LoadAllSyntax
	pkgs, err := packages.Load(config, patterns...)
	require.NoError(t, err)
	require.Zero(t, packages.PrintErrors(pkgs))
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.Analyzer}, pkgs, nil)
	require.NoError(t, err)
	for _, action := range graph.Roots {
		require.NoError(t, action.Err)
	}
	return graph.Roots
}

// faulty runs each package with tracking on, and returns those that leak or misuse a reference.
func (w *workspace) faulty(t *testing.T) map[string]bool {
	t.Helper()
	names := slices.Sorted(maps.Keys(w.sources))
	var imports, table strings.Builder
	for _, name := range names {
		fmt.Fprintf(&imports, "\t%s %q\n", name, "example.com/w/"+name)
		fmt.Fprintf(&table, "\t%q: %s.Run,\n", name, name)
	}
	w.write(t, "_main/main.go", fmt.Sprintf(`package main

import (
	"os"
	"runtime"
	"time"

	"github.com/refleak/refleak/tracker"
%s)

var runs = map[string]func(){
%s}

func main() {
	idle := runtime.NumGoroutine()
	runs[os.Args[1]]()
	for deadline := time.Now().Add(10 * time.Second); tracker.Live() > 0 && runtime.NumGoroutine() > idle && time.Now().Before(deadline); { // goroutines may still be finishing
		time.Sleep(time.Millisecond)
	}
	if tracker.Live() != 0 {
		os.Exit(1)
	}
}
`, &imports, &table))
	program := filepath.Join(w.dir, "_main", "main.exe")
	build := exec.Command("go", "build", "-tags", "refleak", "-o", program, "./_main")
	build.Dir, build.Env = w.dir, w.env()
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	faulty := map[string]bool{}
	for _, name := range names {
		if err := exec.Command(program, name).Run(); err != nil {
			require.ErrorAs(t, err, new(*exec.ExitError))
			faulty[name] = true
		}
	}
	return faulty
}

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

var update = flag.Bool("update", false, "rewrite the files that scripts cmp against")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"refleak": main})
}

// scriptCommands are what scripts can call beside testscript's own commands.
// Other test files add theirs in init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"module": scriptModule,
	"status": scriptStatus,
}

// TestScripts runs testdata/script/*.txtar. Scripts are offline, use the
// caller's build and module caches, and find this checkout in $CHECKOUT.
func TestScripts(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH").Output()
	require.NoError(t, err)
	var caches map[string]string
	require.NoError(t, json.Unmarshal(out, &caches))

	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		Cmds:          scriptCommands,
		Condition:     scriptCondition,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			for name, value := range caches {
				env.Setenv(name, value)
			}
			env.Values[testingKey{}] = env.T()
			env.Setenv("CHECKOUT", checkout)
			env.Setenv("GOPROXY", "off")
			env.Setenv("GOSUMDB", "off")
			env.Setenv("GOTOOLCHAIN", "local")
			return nil
		},
	})
}

// scriptCondition knows [slow], which is for scripts that build a standard library of their own. REFLEAK_SLOW=1 runs them.
func scriptCondition(name string) (bool, error) {
	if name != "slow" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return os.Getenv("REFLEAK_SLOW") != "", nil
}

// scriptModule, "module PATH", makes the current folder a module that can
// import this checkout and whatever the checkout requires. Since the go
// command comes next, it skips the script under -short.
func scriptModule(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: module PATH")
	}
	if testing.Short() {
		ts.Value(testingKey{}).(testscript.T).Skip("runs the go command")
	}
	checkout := ts.Getenv("CHECKOUT")
	mod, err := modfile.Parse("go.mod", []byte(ts.ReadFile(filepath.Join(checkout, "go.mod"))), nil)
	ts.Check(err)
	ours := mod.Module.Mod.Path
	ts.Check(mod.AddModuleStmt(args[0]))
	ts.Check(mod.AddRequire(ours, "v0.0.0"))
	ts.Check(mod.AddReplace(ours, "", checkout, ""))
	ts.Check(os.WriteFile(ts.MkAbs("go.mod"), modfile.Format(mod.Syntax), 0o666))
	ts.Check(os.WriteFile(ts.MkAbs("go.sum"), []byte(ts.ReadFile(filepath.Join(checkout, "go.sum"))), 0o666))
}

type testingKey struct{}

// scriptStatus, "status N PROGRAM ARGS...", is exec that wants exit status N.
func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

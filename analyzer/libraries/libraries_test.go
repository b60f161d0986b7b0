package libraries

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/analyzer"
	"github.com/refleak/refleak/internal/convention"
)

func TestConventions(t *testing.T) {
	// Everything is type-checked from source, so nothing has to be compiled.
	config := &packages.Config{Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")}
	fixtures, err := packages.Load(config, "./fixtures/...")
	require.NoError(t, err)
	require.Zero(t, packages.PrintErrors(fixtures))
	require.Len(t, fixtures, 6)
	graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.Analyzer}, fixtures, nil)
	require.NoError(t, err)

	for _, action := range graph.Roots {
		t.Run(path.Base(action.Package.PkgPath), func(t *testing.T) { checkFindings(t, action) })
	}

	t.Run("every rule names what exists", func(t *testing.T) {
		table, err := convention.Load(".")
		require.NoError(t, err)
		for pkg := range packages.Postorder(fixtures) {
			set := table.Infer(convention.Package{Fset: pkg.Fset, Files: pkg.Syntax, Types: pkg.Types, Info: pkg.TypesInfo}, nil)
			assert.NoError(t, set.BuiltinMistakes(), pkg.PkgPath)
		}
	})
}

func checkFindings(t *testing.T, action *checker.Action) {
	require.NoError(t, action.Err)
	pkg := action.Package
	bugs := make(map[string]string)
	for _, f := range pkg.Syntax {
		for _, group := range f.Comments {
			if text, ok := strings.CutPrefix(group.Text(), "BUG"); ok {
				at := pkg.Fset.Position(group.Pos())
				bugs[fmt.Sprintf("%s:%d", at.Filename, at.Line)] = text
			}
		}
	}
	require.NotEmpty(t, bugs)
	found := make(map[string]bool)
	for _, d := range action.Diagnostics {
		at := pkg.Fset.Position(d.Pos)
		place := fmt.Sprintf("%s:%d", at.Filename, at.Line)
		found[place] = true
		if note, ok := bugs[place]; !ok {
			t.Errorf("%s: false finding: %s", place, d.Message)
		} else if strings.Contains(note, "no fix") {
			assert.Empty(t, d.SuggestedFixes, place)
		}
	}
	for place := range bugs {
		if !found[place] {
			t.Errorf("%s: the bug was missed", place)
		}
	}
}

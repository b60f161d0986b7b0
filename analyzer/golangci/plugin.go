// Package golangci makes the analyzer a module plugin of golangci-lint, under the name "refleak".
// It is imported only for that effect, from .custom-gcl.yml:
//
//	plugins:
//	  - module: github.com/refleak/refleak
//	    import: github.com/refleak/refleak/analyzer/golangci
//	    path: ../refleak
//
// Its one setting is "strict".
package golangci

import (
	"fmt"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer"
)

func init() {
	register.Plugin(analyzer.Analyzer.Name, func(settings any) (register.LinterPlugin, error) {
		return register.DecodeSettings[plugin](settings)
	})
}

type plugin struct {
	Strict bool `json:"strict"`
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	linter := *analyzer.Analyzer
	linter.Run = func(pass *analysis.Pass) (any, error) {
		inner := *pass
		inner.Report = func(d analysis.Diagnostic) { pass.Report(folded(pass.Fset, d)) }
		return analyzer.Analyzer.Run(&inner)
	}
	return []*analysis.Analyzer{&linter}, linter.Flags.Set("strict", strconv.FormatBool(p.Strict))
}

// folded returns d with its related places in its message. golangci-lint would make an issue
// of each, and the //nolint on the finding's line would not silence those.
func folded(fset *token.FileSet, d analysis.Diagnostic) analysis.Diagnostic {
	var steps []string
	for _, related := range d.Related {
		at := fset.Position(related.Pos)
		steps = append(steps, fmt.Sprintf("%s:%d: %s", filepath.Base(at.Filename), at.Line, related.Message))
	}
	if d.Related = nil; steps != nil {
		d.Message += " (" + strings.Join(steps, "; ") + ")"
	}
	return d
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

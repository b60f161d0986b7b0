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
	"strconv"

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
	return []*analysis.Analyzer{analyzer.Analyzer}, analyzer.Analyzer.Flags.Set("strict", strconv.FormatBool(p.Strict))
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

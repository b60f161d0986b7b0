package golangci

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/refleak/refleak/analyzer"
)

func TestPlugin(t *testing.T) {
	newPlugin, err := register.GetPlugin("refleak")
	require.NoError(t, err)

	for want, settings := range map[string]any{"true": map[string]any{"strict": true}, "false": nil} {
		p, err := newPlugin(settings)
		require.NoError(t, err)
		analyzers, err := p.BuildAnalyzers()
		require.NoError(t, err)
		require.Len(t, analyzers, 1)
		assert.NoError(t, analysis.Validate(analyzers))
		assert.Equal(t, want, analyzer.Analyzer.Flags.Lookup("strict").Value.String())
		assert.Equal(t, register.LoadModeTypesInfo, p.GetLoadMode())
	}

	_, err = newPlugin(map[string]any{"strickt": true})
	assert.ErrorContains(t, err, "strickt")
}

func TestOneIssueForAFinding(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	analyzers, err := plugin{}.BuildAnalyzers()
	require.NoError(t, err)
	results := analysistest.Run(t, analysistest.TestData(), analyzers[0], "leaky")
	require.Len(t, results[0].Diagnostics, 1)
	assert.Empty(t, results[0].Diagnostics[0].Related)
}

package golangci

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"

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
		assert.Equal(t, []*analysis.Analyzer{analyzer.Analyzer}, analyzers)
		assert.Equal(t, want, analyzer.Analyzer.Flags.Lookup("strict").Value.String())
		assert.Equal(t, register.LoadModeTypesInfo, p.GetLoadMode())
	}

	_, err = newPlugin(map[string]any{"strickt": true})
	assert.ErrorContains(t, err, "strickt")
}

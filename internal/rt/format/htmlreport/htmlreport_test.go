package htmlreport_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/format/htmlreport"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

const markup = `</script></pre></title><!--<img id=injected src=/injected>`

func page(t *testing.T, r report.Report, timeline *htmlreport.Timeline) []byte {
	var b bytes.Buffer
	require.NoError(t, htmlreport.Write(&b, r, timeline))
	return b.Bytes()
}

func TestMarkupStaysText(t *testing.T) {
	assert.NotContains(t, string(page(t, reporttest.Hostile(markup), nil)), "<img")
	var live bytes.Buffer
	const quote = `">` + markup
	require.NoError(t, htmlreport.Live{PageURL: quote, StyleURL: quote, ScriptURL: quote, DataURL: quote, Status: quote}.Write(&live, reporttest.Of(), nil))
	assert.NotContains(t, live.String(), "<img")
}

func TestReadableWithoutScripts(t *testing.T) {
	assert.Contains(t, string(page(t, reporttest.Everything(), nil)), "lost: 4 × *main.Buffer at main.go:12")
	assert.Contains(t, string(page(t, reporttest.Large(300, 1), nil)), "These are the first 200 sites")
}

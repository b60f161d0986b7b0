package sarif_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xeipuuv/gojsonschema"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/sarif"
	"github.com/refleak/refleak/internal/testenv/reporttest"
	"github.com/refleak/refleak/internal/testenv/testtool"
)

func encode(t *testing.T, log sarif.Log) []byte {
	var b bytes.Buffer
	require.NoError(t, log.Write(&b))
	return b.Bytes()
}

// officialSchema returns the OASIS schema, which go-sarif has as an unexported
// constant. Its Validate would check its own encoding of a log, not our bytes.
func officialSchema(t *testing.T) *gojsonschema.Schema {
	dir, err := exec.Command(testtool.Find(t, "go"), "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	require.NoError(t, err)
	schema, err := gojsonschema.NewSchema(gojsonschema.NewBytesLoader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')]))
	require.NoError(t, err)
	return schema
}

func TestValidAgainstTheSchema(t *testing.T) {
	schema := officialSchema(t)
	problems := func(data []byte) []gojsonschema.ResultError {
		result, err := schema.Validate(gojsonschema.NewBytesLoader(data))
		require.NoError(t, err)
		return result.Errors()
	}
	twice := []sarif.Place{{File: "a.go", Line: 1}, {File: "a.go", Line: 1}}
	for _, log := range []sarif.Log{
		{},
		sarif.FromReport(reporttest.Everything()),
		sarif.FromReport(reporttest.Hostile("a b%zz#?\"\\\n<[x](y)>")),
		{Results: []sarif.Result{{Rule: "leak", Place: sarif.Place{Message: "nowhere"}, Related: twice}}},
	} {
		assert.Empty(t, problems(encode(t, log)))
	}
	assert.NotEmpty(t, problems(bytes.Replace(encode(t, sarif.FromReport(reporttest.Everything())), []byte("startLine"), []byte("line"), 1)))
}

func TestPathsAreRelativeToTheRepository(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, ".git"), 0o777))
	require.NoError(t, os.MkdirAll(filepath.Join(root, "svc"), 0o777))
	t.Chdir(filepath.Join(root, "svc"))
	place := sarif.Place{File: filepath.Join(root, "svc", "a b.go"), Line: 7, Message: "[]byte [click](https://example.com)"}
	log, err := gosarif.FromBytes(encode(t, sarif.Log{Results: []sarif.Result{{Rule: "leak", Place: place}}}))
	require.NoError(t, err)
	result := log.Runs[0].Results[0]
	assert.Equal(t, "svc/a%20b.go", *result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	assert.Equal(t, `[]byte [click\](https://example.com)`, *result.Message.Text)
}

func TestOneResultForEachFinding(t *testing.T) {
	var rules []string
	for _, r := range sarif.FromReport(reporttest.Everything()).Results {
		rules = append(rules, r.Rule)
	}
	assert.Equal(t, []string{"overreleased", "lost", "cycle", "growing", "held", "held"}, rules)
}

const source = "package p\r\n\r\nfunc f() {\r\n\tgröße := take() \r\n\treturn\r\n}\r\n"

// resultIn returns the result of a leak at the call of take, in a file that has the lines before above source's function.
func resultIn(t *testing.T, before string) *gosarif.Result {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("p.go", []byte(strings.Replace(source, "func", before+"func", 1)), 0o666))
	line := 4 + strings.Count(before, "\n")
	log, err := gosarif.FromBytes(encode(t, sarif.Log{Results: []sarif.Result{{
		Rule:    "leak",
		Place:   sarif.Place{File: "p.go", Line: line, Column: len("\tgröße := ") + 1, Message: "T{0} leaks"},
		Related: []sarif.Place{{File: "p.go", Line: line + 1, Message: "drops []T{}"}},
	}}}))
	require.NoError(t, err)
	return log.Runs[0].Results[0]
}

func TestWhatCodeScanningShows(t *testing.T) {
	region := func(l *gosarif.Location) []int {
		r := l.PhysicalLocation.Region
		return []int{*r.StartLine, *r.StartColumn, *r.EndLine, *r.EndColumn}
	}
	result := resultIn(t, "")
	assert.Equal(t, []int{4, 11, 4, 17}, region(result.Locations[0]))
	assert.Equal(t, "T{{0}} leaks\n[drops \\[\\]T{{}}](1)", *result.Message.Text)
	steps := result.CodeFlows[0].ThreadFlows[0].Locations
	require.Len(t, steps, 2)
	assert.Equal(t, []int{5, 2, 5, 8}, region(steps[1].Location))
	assert.NotEmpty(t, result.PartialFingerprints["primaryLocationLineHash"])
	assert.Equal(t, result.PartialFingerprints, resultIn(t, "var moved int\n\n").PartialFingerprints)
}

func TestRulesAndFlowsOfAReport(t *testing.T) {
	log, err := gosarif.FromBytes(encode(t, sarif.FromReport(reporttest.Everything())))
	require.NoError(t, err)
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		assert.Greater(t, len(*rule.Help.Text), len(*rule.FullDescription.Text), *rule.ID)
		assert.NotEqual(t, *rule.ShortDescription.Text, *rule.FullDescription.Text)
	}
	var calls []string
	for _, step := range log.Runs[0].Results[1].CodeFlows[1].ThreadFlows[0].Locations {
		calls = append(calls, *step.Location.Message.Text)
	}
	assert.Equal(t, []string{"main.main", "main.retry", "main.process"}, calls)
}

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

package report_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
)

func inModule(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	files["go.mod"] = "// An app.\r\nmodule example.com/app\r\n"
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
	}
}

func TestSourceOfCodeBuiltElsewhere(t *testing.T) {
	inModule(t, map[string]string{"pool/pool.go": "\ufeff// Pools.\r\npackage pool\r\n\tvar x int\r\n", "cmd/main.go": "package main\n\nvar x int\n"})
	sources := report.NewSources(report.Report{Program: "example.com/app/cmd", Time: time.Now().Add(time.Hour)})
	for want, f := range map[string]report.Frame{
		"pool/pool.go": {Function: "example.com/app/pool.(*Pool).Get", File: "/ci/build/pool/pool.go"},
		"cmd/main.go":  {Function: "main.main", File: "/ci/build/cmd/main.go"},
	} {
		assert.Equal(t, "var x int", sources.File(f).Line(3))
		assert.Empty(t, sources.File(f).Line(99))
		assert.False(t, sources.File(f).Newer)
		assert.Equal(t, want, sources.Path(f))
	}
	trimmed := report.Frame{Function: "main.main", File: "example.com/app/cmd/main.go"}
	assert.True(t, report.NewSources(report.Report{Time: time.Unix(1, 0)}).File(trimmed).Newer)
}

func TestOnlyGoSourceIsRead(t *testing.T) {
	inModule(t, map[string]string{"notes.txt": "package notes\n", "notes.go": "token=1\n", "folder.go/x": ""})
	if err := os.Symlink("notes.txt", "link.go"); err != nil {
		t.Log(err)
	}
	sources := report.NewSources(report.Report{})
	for _, name := range []string{"notes.txt", "notes.go", "folder.go", "link.go", "missing.go", ""} {
		assert.Nil(t, sources.File(report.Frame{File: name, Line: 1}), name)
	}
}

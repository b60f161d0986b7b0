package teststream

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
)

const verbose = "=== RUN   TestA\nPASS\nis only what the test prints\n--- PASS: TestA (0.00s)\n"

const plain = verbose + "PASS\ncoverage: 5.0% of statements\nok  \tp\t0.1s\nok  \tq\t0.1s\ncut sho"

func TestTextWithoutFindingsIsUnchanged(t *testing.T) {
	var out strings.Builder
	s := New(&out, false, func(string) bool { return true })
	feed(t, s, plain)
	assert.Equal(t, plain, out.String(), "a line that has yet to end goes out too")
	feed(t, s, "rt\nFAIL\nok")
	require.NoError(t, s.Finish(report.Report{}))
	assert.Equal(t, plain+"rt\nFAIL\nok", out.String())
}

func TestFindingsFailTheirTestAndPackageInText(t *testing.T) {
	const finding, failed = "    p.go:7: refleak: lost: 2 × *p.T in p.open\n", "FAIL\ncoverage: 5.0% of statements\nFAIL\tp\t0.1s\n"
	for test, want := range map[string]string{"TestA": "--- FAIL: TestA (0.00s)\n" + finding + failed, "": finding + failed} {
		var out strings.Builder
		s := New(&out, false, func(pkg string) bool { return pkg != "p" })
		feed(t, s, plain)
		require.Equal(t, verbose+"ok  \tq\t0.1s\ncut sho", out.String())
		out.Reset()
		require.NoError(t, s.Finish(leakIn(test)))
		assert.Equal(t, want, out.String())
	}
}

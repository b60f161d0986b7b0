package toolexec

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/cmd/refleak/internal/build/instrument"
	"github.com/refleak/refleak/internal/convention"
)

func TestFactsTravelInAnArchiveThatTheToolsStillRead(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("p.go", []byte("package p\n\nfunc F() {}\n"), 0o666))
	goTool := func(args ...string) string {
		out, err := exec.Command("go", append([]string{"tool"}, args...)...).CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	for _, name := range []string{"Odd", "Even"} { // members are padded to an even size
		goTool("compile", "-p", "p", "-pack", "-o", "p.a", "p.go")
		facts, err := readFacts("p.a")
		require.NoError(t, err)
		assert.Zero(t, facts)

		want := instrument.Facts{Tracked: []string{name}}
		require.NoError(t, writeFacts("p.a", want))
		facts, err = readFacts("p.a")
		require.NoError(t, err)
		assert.Equal(t, want, facts)

		require.NoError(t, os.WriteFile("q.go", []byte("package q\n\nimport \"p\"\n\nvar _ = p.F\n"), 0o666))
		goTool("compile", "-p", "q", "-I", ".", "-o", "q.a", "q.go")
	}
}

func TestAFileUnderAnOverlayHasTheNameThatItStandsFor(t *testing.T) {
	dir := t.TempDir()
	plain, backing, original := filepath.Join(dir, "a.go"), filepath.Join(dir, "overlay1"), filepath.Join(dir, "b_test.go")
	require.NoError(t, os.WriteFile(plain, []byte("a"), 0o666))
	require.NoError(t, os.WriteFile(backing, []byte("b"), 0o666))

	sources, err := tool{args: []string{"-trimpath", backing + "=>" + original + ";/work=>", "-pack", "-asmhdr", "go_asm.h", plain, backing}}.sources()
	require.NoError(t, err)
	assert.Equal(t, []source{{plain, plain, []byte("a")}, {backing, original, []byte("b")}}, sources)

	_, err = tool{args: []string{"-o", "p.a", plain}}.sources()
	assert.ErrorContains(t, err, "not as expected")
}

func TestTheLogTellsProgramsFromFailures(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "log"))
	linked, failed := log.Read()
	assert.Empty(t, linked)
	assert.False(t, failed)

	program := Program{"example.com/p.test", []Package{{"example.com/p", []string{"Buffer"}, []convention.Gap{{Type: "Page", Why: "has\ntwo lines"}}, true}}}
	require.NoError(t, log.add(program))
	require.NoError(t, log.add(Program{}))
	linked, failed = log.Read()
	assert.Equal(t, []Program{program}, linked)
	assert.True(t, failed)
}

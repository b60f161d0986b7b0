package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGuiltyLine(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
	dir := filepath.Join("..", "..", "testdata", "guilty")
	guilty, candidates := marked(t, dir, "// guilty:"), marked(t, dir, "// candidate")
	r, status := testModule(t, dir, nil)
	assert.Equal(t, exitFindings, status)
	assert.Empty(t, r.Notes)
	for _, s := range r.Findings() {
		clue, ok := guilty[s.Place()]
		assert.True(t, ok, "%s is innocent: %v", s.Place(), s.Clues())
		assert.Contains(t, fmt.Sprint(s.Clues()), clue, s.Place())
		for _, f := range s.Candidates() {
			assert.Contains(t, candidates, f.Place(), "beside %s", s.Place())
		}
	}
	for _, s := range r.Findings() {
		delete(guilty, s.Place())
		for _, f := range s.Candidates() {
			delete(candidates, f.Place())
		}
	}
	assert.Empty(t, guilty, "not found")
	assert.Empty(t, candidates, "not offered")
}

// marked returns what follows the mark on each line of the folder's Go files that has it, by file.go:line.
func marked(t *testing.T, dir, mark string) map[string]string {
	t.Helper()
	lines, err := markedLines(dir, mark)
	require.NoError(t, err)
	return lines
}

func markedLines(dir, mark string) (map[string]string, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	lines := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(data), "\n") {
			if _, rest, ok := strings.Cut(line, mark); ok {
				lines[fmt.Sprintf("%s:%d", filepath.Base(file), i+1)] = strings.TrimSpace(rest)
			}
		}
	}
	return lines, err
}

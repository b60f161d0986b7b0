package vet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/vetrecord"
)

func insertion(file, content, after, text string) vetrecord.Finding {
	at := strings.Index(content, after) + len(after)
	return vetrecord.Finding{Fix: &vetrecord.Fix{Edits: []vetrecord.Edit{{File: file, Start: at, End: at, New: text}}}}
}

func TestApplyFixes(t *testing.T) {
	const before, after = "package p\n\nfunc f() {\n\tp := get()\n\tuse(p)\n}\n", "package p\n\nfunc f() {\n\tp := get()\n\tdefer p.Put()\n\tuse(p)\n}\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct {
		before, text, after string
		editable            bool
		fixed               int
		fails               bool
	}{
		"formats a formatted file":      {before, "\ndefer p.Put()", after, true, 1, false},
		"keeps CRLF":                    {crlf(before), "\ndefer p.Put()", crlf(after), true, 1, false},
		"keeps a BOM and odd spacing":   {"\uFEFF " + before, "\n\tdefer p.Put()", "\uFEFF " + after, true, 1, false},
		"leaves other modules alone":    {before, "\ndefer p.Put()", before, false, 0, false},
		"never writes a broken program": {before, "\ndefer }", before, true, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "p.go")
			require.NoError(t, os.WriteFile(file, []byte(c.before), 0o666))
			finding := insertion(file, c.before, "get()", c.text)
			r := Result{Findings: []vetrecord.Finding{finding, finding, {}}, editable: map[string]bool{file: c.editable}}
			fixed, err := r.ApplyFixes()
			assert.Equal(t, c.fails, err != nil, err)
			assert.Equal(t, c.fixed, fixed)
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			assert.Equal(t, c.after, string(content))
		})
	}
}

package sarif

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The figures are those that github/codeql-action gives for the same text.
func TestLineHashesAreThoseOfTheUploadAction(t *testing.T) {
	assert.Equal(t, []string{"c129715d7a2bc9a3:1"}, lineHashes([]string{""}))
	assert.Equal(t, []string{"271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"},
		lineHashes([]string{" a", "b", "  \t\tc", " d"}))
}

package sanitize

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPatchThatDoesNotFitIsAnError(t *testing.T) {
	_, _, err := Standard("sync", "amd64", map[string][]byte{"pool.go": []byte("package sync\nfunc (p *Pool) Put(x any) {}\n")})
	require.ErrorContains(t, err, "does not fit this version of Go: package sync has no function Pool.Get")

	_, err = Assembly("internal/bytealg", "arm64", "/go/equal_arm64.s", []byte("TEXT runtime·memequal_varlen<ABIInternal>(SB)\n"))
	require.ErrorContains(t, err, "equal_arm64.s does not define memequal")
}

func TestUnseenReads(t *testing.T) {
	changed, more, err := Standard("hash/x", "amd64", map[string][]byte{"/go/x.go": []byte(`package x
func assembly(p []byte)
func Sum(p, q []byte) { assembly(p[1:]); q[0]++ }
func First(s, t string) bool { return s[0] == 1 && t == "" }
//go:nosplit
func delicate(s string) byte { return s[0] }
`)})
	require.NoError(t, err)
	assert.Len(t, more, 1)
	assert.Equal(t, `//line /go/x.go:1:1
package x
func assembly(p []byte)
func Sum(p, q []byte) {refleakBytes(p); assembly(p[1:]); q[0]++ }
func First(s, t string) bool {refleakText(s); return s[0] == 1 && t == "" }
//go:nosplit
func delicate(s string) byte { return s[0] }
`, string(changed["/go/x.go"]))
}

//go:build !refleak

package leaktest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

type recorder struct {
	testing.TB
	logs, errors string
}

func (r *recorder) Logf(format string, args ...any)   { r.logs += fmt.Sprintf(format, args...) }
func (r *recorder) Errorf(format string, args ...any) { r.errors += fmt.Sprintf(format, args...) }

type passing struct{}

func (passing) Run() int { return 0 }

func TestWithoutTheTagItSaysSo(t *testing.T) {
	r := &recorder{TB: t}
	Check(r)
	assert.Contains(t, r.logs, "tracking is off")
	assert.Empty(t, r.errors)
	Check(r, Require())
	assert.Contains(t, r.errors, "tracking is off")

	assert.Equal(t, 0, run(passing{}, options{}))
	assert.Equal(t, 1, run(passing{}, options{require: true}))
}

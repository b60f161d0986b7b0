package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func TestATossUpShowsItsCandidatesCluesAndPairs(t *testing.T) {
	text := reporttest.TossUp().String()
	assert.Contains(t, text, " either at send.go:8 in p.Send\n  or at send.go:9 in p.Send\n  clue: it was passed on at send.go:12\n")
	assert.Contains(t, text, `
    +1  p.Send send.go:8  (1 not released)
    +2  p.Send send.go:9  (1 held by a leaked object)
      -1  p.Send send.go:10
`)
}

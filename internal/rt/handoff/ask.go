//go:build refleak_handoff

package handoff

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// args are as the process got them: a test may change os.Args.
var args = slices.Clone(os.Args[min(1, len(os.Args)):])

// Untracked returns what the measurement gives without tracking, or failing that what it has given here.
func Untracked(m Measurement, measured float64) float64 {
	switch {
	case file == nil:
		return measured
	case os.Getenv(RecordVariable) != "":
		send(Message{Allocations: map[string]float64{m.Key(): measured}})
		return measured
	case measured == 0 || !Awaited(): // tracking only ever adds
		return measured
	}
	m.Program, m.Args = linkedProgram, args
	question, err := os.CreateTemp(filepath.Dir(file.Name()), questionPattern)
	if err != nil || errors.Join(json.NewEncoder(question).Encode(m), question.Close()) != nil {
		return measured
	}
	for ; err == nil; _, err = os.Stat(question.Name()) {
		time.Sleep(10 * time.Millisecond)
	}
	answer, _ := os.ReadFile(question.Name() + answerSuffix) // there may be none
	if allocations, err := strconv.ParseFloat(string(answer), 64); err == nil {
		return allocations
	}
	return measured
}

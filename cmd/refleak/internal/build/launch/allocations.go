package launch

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/rt/handoff"
)

// answerQuestions tells tests what testing.AllocsPerRun gives them without tracking, until stop is called.
func (s *Session) answerQuestions() (stop func()) {
	byTest := map[[2]string]map[string]float64{}
	untracked := func(m handoff.Measurement) (float64, bool) {
		test := [2]string{m.Program, m.Test}
		if byTest[test] == nil {
			byTest[test] = s.measureUntracked(strings.TrimSuffix(m.Program, ".test"), m.Test)
		}
		allocations, known := byTest[test][m.Key()]
		return allocations, known
	}
	done := make(chan struct{})
	var answering sync.WaitGroup
	answering.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-tick:
				s.mailbox.Answer(untracked)
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		answering.Wait()
	}
}

// outputFlags are the flags of go test that write something, or run more than the one test.
var outputFlags = strings.Fields(`artifacts bench blockprofile count coverprofile cpuprofile fuzz json memprofile mutexprofile o run trace vet`)

// measureUntracked runs one test with nothing tracked, and returns what it measures. If it cannot, the test goes by its own figures.
func (s *Session) measureUntracked(pkg, test string) map[string]float64 {
	pattern := "^" + regexp.QuoteMeta(test) + "$"
	if given, _ := s.given.Last("run"); strings.Contains(given, "/") {
		pattern += given[strings.Index(given, "/"):]
	}
	flags := slices.DeleteFunc(slices.Clone(s.invocation.Flags), func(f gocmd.Flag) bool { return slices.Contains(outputFlags, f.Name) })
	flags = append(flags, gocmd.Flags{{Name: "run", Value: pattern}, {Name: "count", Value: "1"}, {Name: "vet", Value: "off"}}...)
	invocation := &gocmd.Invocation{Flags: flags, Packages: []string{pkg}}
	if pkg == "command-line-arguments" {
		invocation.Packages = s.invocation.Packages
	}

	measured := map[string]float64{}
	plain, err := prepare(invocation, Options{Purpose: ToTest, Scope: Scope{"none"}}, handoff.Tag)
	if err != nil {
		return measured
	}
	defer plain.Close()
	cmd := plain.goCommand("test", flags, slices.Concat(invocation.Packages, s.invocation.Rest)...)
	cmd.Env = slices.Concat(cmd.Environ(), plain.mailbox.Environ(), []string{handoff.RecordVariable + "=true"})
	_ = cmd.Run() // the tracked run is the one that passes or fails
	messages, _ := plain.Messages()
	for _, m := range messages {
		maps.Copy(measured, m.Allocations)
	}
	return measured
}

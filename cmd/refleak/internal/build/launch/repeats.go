package launch

import (
	"strconv"
	"strings"
)

// Repeats returns how often -count and -cpu have each test run, or zero if it is once.
func (s *Session) Repeats() int {
	count, _ := s.given.Last("count")
	cpus, _ := s.given.Last("cpu")
	n, _ := strconv.Atoi(count) // or the go command complains
	if repeats := max(n, 1) * (1 + strings.Count(cpus, ",")); repeats > 1 {
		return repeats
	}
	return 0
}

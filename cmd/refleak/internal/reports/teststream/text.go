package teststream

import (
	"bytes"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// A textStream is for plain output. Only a package's last lines wait: under -v,
// a test that has been shown to pass is shown again as failed.
type textStream struct {
	out     io.Writer
	isClear func(pkg string) bool
	// partial is a line that has yet to end, and midLine is set if its start has gone out.
	partial []byte
	midLine bool
	// verdict has the lines that may turn out to lead up to a package's last.
	verdict string
	waiting []ending
}

// An ending is what go test says last of a package.
type ending struct{ pkg, text string }

var (
	leadsUp  = regexp.MustCompile(`^(PASS|FAIL|coverage: .*|exit status \d+)\r?\n`)
	lastLine = regexp.MustCompile(`^(?:ok  |FAIL)\t(\S+)\t`)
)

// mayWait reports whether a line that starts so may be one of those.
func mayWait(start string) bool {
	return slices.ContainsFunc([]string{"PASS", "FAIL", "coverage: ", "exit status ", "ok  \t"}, func(word string) bool {
		return strings.HasPrefix(word, start) || strings.HasPrefix(start, word)
	})
}

func (s *textStream) Write(p []byte) (int, error) {
	var out bytes.Buffer
	for line := range bytes.Lines(append(s.partial, p...)) {
		s.partial = nil
		switch whole := line[len(line)-1] == '\n'; {
		case s.midLine || !mayWait(string(line[:min(len(line), 16)])): // such as a test's row of dots
			out.WriteString(s.verdict)
			out.Write(line)
			s.verdict, s.midLine = "", !whole
		case whole:
			out.WriteString(s.take(string(line)))
		default:
			s.partial = slices.Clone(line)
		}
	}
	_, err := out.WriteTo(s.out)
	return len(p), err
}

// take returns what can go out, now that line has come.
func (s *textStream) take(line string) string {
	if s.verdict += line; leadsUp.MatchString(line) {
		return ""
	}
	text := s.verdict
	s.verdict = ""
	if m := lastLine.FindStringSubmatch(line); m != nil && !s.isClear(m[1]) {
		s.waiting = append(s.waiting, ending{m[1], text})
		return ""
	}
	return text
}

func (s *textStream) Finish(failing report.Report) error {
	findings := findingsByTest(failing, func(testName) bool { return true })
	names := slices.SortedFunc(maps.Keys(findings), func(a, b testName) int { return strings.Compare(a.test, b.test) })
	var out strings.Builder
	for _, e := range s.waiting {
		for _, name := range names {
			if name.pkg == e.pkg && name.test != "" {
				out.WriteString("--- FAIL: " + report.Printable(name.test) + " (0.00s)\n")
			}
			if name.pkg == e.pkg {
				out.WriteString(findings[name])
			}
		}
		if _, fails := findings[testName{pkg: e.pkg}]; fails {
			e.text = asFailed.Replace(e.text)
		}
		out.WriteString(e.text)
	}
	_, err := io.WriteString(s.out, out.String()+s.verdict+string(s.partial))
	s.waiting, s.verdict, s.partial = nil, "", nil
	return err
}

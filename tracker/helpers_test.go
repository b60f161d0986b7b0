//go:build refleak

package tracker_test

import (
	"errors"
	"os"
	"strings"

	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

// mark returns the comment that ends a frame's line: tests name lines that way.
func mark(f tracker.Frame) string {
	source, _ := os.ReadFile(f.File)
	lines := strings.Split(string(source), "\n")
	if f.Line < 1 || f.Line > len(lines) {
		return f.Place()
	}
	if _, name, ok := strings.Cut(lines[f.Line-1], "// @"); ok {
		return name
	}
	return f.Place()
}

// counts sums up a report, with keys such as "lost parent" and "indirect child under parent".
type counts map[string]int64

func summarize(r tracker.Report) counts {
	sum := counts{}
	for _, s := range r.Sites {
		key := string(s.Verdict) + " " + mark(s.Frame)
		if s.Root != nil {
			key += " under " + mark(*s.Root)
		}
		sum[key] += s.Count
	}
	return sum
}

func checkReport() tracker.Report {
	if leak, ok := errors.AsType[*tracker.LeakError](tracker.Check()); ok {
		return leak.Report
	}
	return tracker.Report{}
}

func checked() counts { return summarize(checkReport()) }

// aside runs f on a goroutine that then ends, so no stack slot keeps its handles.
func aside(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

type node struct {
	next     sharedptr.Ptr[*node]
	children []sharedptr.Ptr[*node]
	parent   *node
}

func newNode() *node { return new(node) }

type counted struct {
	refs   refcnt.Count
	next   *counted
	parent *counted
	handle sharedptr.Ptr[int]
}

var reachable []any

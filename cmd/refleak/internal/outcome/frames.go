package outcome

import (
	"path"
	"regexp"

	"github.com/refleak/refleak/internal/rt/report"
)

var moduleVersion = regexp.MustCompile(`@[^/]*`)

// untrim undoes -trimpath, so that the source can be read.
func untrim(r *report.Report, dirs map[string]string) {
	if len(dirs) == 0 {
		return
	}
	eachFrame(r, func(f *report.Frame) {
		if dir, ok := dirs[moduleVersion.ReplaceAllString(path.Dir(f.File), "")]; ok {
			f.File = path.Join(dir, path.Base(f.File))
		}
	})
}

func eachFrame(r *report.Report, f func(*report.Frame)) {
	each := func(frames []report.Frame) {
		for i := range frames {
			f(&frames[i])
		}
	}
	for _, p := range r.Pairs {
		each(p.Acquire)
		each(p.Release)
	}
	for i := range r.Sites {
		s := &r.Sites[i]
		f(&s.Frame)
		if s.Root != nil {
			f(s.Root)
		}
		each(s.Cycle)
		for j, t := range s.Traces {
			f(&s.Traces[j].During)
			each(t.Stack)
			each(t.Inner)
			each(t.RootStack)
			each(t.Released)
			each(t.Acquired)
			for _, c := range t.History {
				each(c.Stack)
			}
		}
	}
}

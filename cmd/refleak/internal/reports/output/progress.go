package output

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A Progress is a bar that appears only on a terminal, and only once the work
// has taken long enough to need one.
type Progress struct {
	w     io.Writer // nil if it is no terminal
	title string
	next  time.Time
	drawn bool
}

// NewProgress returns a bar on w for work that starts now.
func NewProgress(w io.Writer, title string) *Progress {
	if !IsTerminal(w) {
		w = nil
	}
	return &Progress{w: w, title: title, next: time.Now().Add(300 * time.Millisecond)}
}

// Set shows that done of total steps are done.
func (p *Progress) Set(done, total int) {
	if p.w == nil || time.Now().Before(p.next) {
		return
	}
	const width = 30
	filled := width * done / total
	fmt.Fprintf(p.w, "\r%s %s%s %d/%d\x1b[K", p.title, strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total)
	p.next, p.drawn = time.Now().Add(100*time.Millisecond), true
}

// Clear removes the bar.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}

package output

import (
	"errors"
	"fmt"

	"github.com/refleak/refleak/internal/rt/report"
)

// ErrNothingTracked is Emit's error for a report that proves nothing.
var ErrNothingTracked = errors.New("nothing was tracked, so nothing was checked")

// CheckTracked returns ErrNothingTracked, with r's notes, if r proves nothing.
func CheckTracked(r report.Report) error {
	if r.Tracked > 0 || len(r.Sites) > 0 {
		return nil
	}
	err := ErrNothingTracked
	for _, note := range r.Notes {
		err = fmt.Errorf("%w; %s", err, report.Printable(note))
	}
	return err
}

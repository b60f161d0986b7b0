package report

import "slices"

// maxCandidates is how many lines a finding offers besides its own. More would be no help.
const maxCandidates = 2

// Candidates returns the other lines that may be the guilty one, likeliest first.
func (s *Site) Candidates() []Frame {
	var lines []Frame
	for _, t := range s.Traces {
		for _, f := range t.Candidates {
			if len(lines) < maxCandidates && f != s.Frame && !slices.Contains(lines, f) {
				lines = append(lines, f)
			}
		}
	}
	return lines
}

// Clues returns what is known of the missing release: the clues of the largest trace that has any.
func (s *Site) Clues() []Clue {
	for _, t := range s.Traces {
		if len(t.Clues) > 0 {
			return t.Clues
		}
	}
	return nil
}

// String returns the clue as a sentence without its full stop.
func (c Clue) String() string {
	if c.At == (Frame{}) {
		return c.Text
	}
	return c.Text + " at " + c.At.Place()
}

package diagnose

import (
	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer/internal/finding"
)

func (src source) fixes(finding.Finding) []analysis.SuggestedFix { return nil }

package outcome

import (
	"slices"

	"github.com/refleak/refleak/cmd/refleak/internal/build/launch"
	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
	"github.com/refleak/refleak/internal/rt/report"
)

// discountFarPools keeps the pools of indirect dependencies, which nearly every
// large program has, from making an all-clear of a run that checked nothing of the user's.
func discountFarPools(r *report.Report, programs []toolexec.Program, nearness func(string) launch.Nearness) {
	isNear := func(p toolexec.Package) bool { return p.UsesPools && nearness(p.Path) > launch.Far }
	if len(r.Sites) == 0 && r.Tracked == r.Kinds[report.Pools] &&
		!slices.ContainsFunc(programs, func(p toolexec.Program) bool { return slices.ContainsFunc(p.Packages, isNear) }) {
		r.Tracked, r.Kinds = 0, nil
	}
}

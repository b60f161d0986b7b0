package verdict

import (
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/heapgraph"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// Some free lists keep their objects with the count set for the next user. One
// that waits there is no leak, and one that the collector frees was not there:
// unless the list went too, or was full.

// mayBeListed reports whether the count is as that of an object on a free list would be.
func mayBeListed(h *live.History) bool {
	return h.Unused && h.Field != nil && (h.Field.Recycles || isPreset(h))
}

// isPreset reports whether the count was set by the release that had just ended the object's last life.
func isPreset(h *live.History) bool {
	return h.Reborn && slices.ContainsFunc(h.Changes[0].Stack.Frames(), func(f report.Frame) bool { return isRelease(f, h.Field) })
}

func isRelease(f report.Frame, field *resource.Field) bool {
	function := strings.Replace(f.Function, "[...]", "", 1)
	return slices.ContainsFunc(strings.Fields(field.Releases), func(release string) bool { return strings.HasSuffix(function, release) })
}

// excuse leaves out of the check the dead counts that are no leaks.
func (c *census) excuse() {
	var listed []heapgraph.Node
	excuse := func(n heapgraph.Node) {
		c.members[n].SetFate(loss{excused: true}.interned)
		c.status[n] = gone
	}
	for _, n := range c.where(func(n heapgraph.Node) bool { return c.isCount(n) && c.status[n] == dead }) {
		switch h := c.members[n].History(&c.scratch); {
		case h.Balance == 0:
			excuse(n)
		case !mayBeListed(h):
		case c.graph.Blind, h.Field.HasTaker && isPreset(h): // nobody has taken it, so its list had no room
			excuse(n)
		default:
			listed = append(listed, n)
		}
	}
	if len(listed) == 0 {
		return
	}
	// An object knows its list, to go back there. If that leads back to it, it is on it.
	for _, component := range c.graph.Components(listed) {
		for _, n := range component {
			if _, ok := slices.BinarySearch(listed, n); ok && len(component) > 1 {
				excuse(n)
			}
		}
	}
}

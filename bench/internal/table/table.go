// Package table prints the rows of the benchmark table. Each area of bench/
// prints its own rows, and "make bench" lines them up.
package table

import (
	"fmt"
	"strconv"
)

// A Row compares one of our costs with a peer's, measured in the same run.
type Row struct {
	Case   string
	Unit   string // of both figures: "ns", "ms", "B"
	Ours   float64
	Peer   string // empty where the target is an absolute figure
	Theirs float64
	Target string // in words: ">= 8x", "<= 128 B"
}

// Print writes the row as tab-separated columns. The ratio is the peer's cost
// over ours, so that more is better.
func (r Row) Print() {
	theirs, ratio := "", ""
	if r.Peer != "" {
		theirs, ratio = r.figure(r.Theirs), fmt.Sprintf("%.2fx", r.Theirs/r.Ours)
	}
	fmt.Printf("%s\t%s\t%s\t%s\t%s\t%s\n", r.Case, r.figure(r.Ours), r.Peer, theirs, ratio, r.Target)
}

func (r Row) figure(v float64) string {
	decimals := 0
	if v < 100 {
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + " " + r.Unit
}

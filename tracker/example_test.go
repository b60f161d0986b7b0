//go:build refleak

package tracker_test

import (
	"fmt"
	"log/slog"

	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

func ExampleCheck() {
	buffer := sharedptr.New(make([]byte, 512), nil)
	fmt.Println(tracker.Check() != nil)
	buffer.Put()
	fmt.Println(tracker.Check())
	// Output:
	// true
	// <nil>
}

func ExampleSnapshot() {
	buffer := sharedptr.New(make([]byte, 512), nil)
	defer buffer.Put()
	for _, site := range tracker.Snapshot().Sites {
		fmt.Println(site.Verdict, site.Count, site.Type, site.Bytes)
	}
	// Output: held 1 []byte 512
}

func ExampleOnLeak() {
	tracker.OnLeak(func(r tracker.Report) {
		for _, site := range r.Findings() {
			slog.Error("leak", "at", site.Place(), "count", site.Count)
		}
	})
}

//go:build refleak

package tracker_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

// placesIn runs f, and returns the places that its panic names, as "event mark".
func placesIn(f func()) (places []string) {
	_, file, _, _ := runtime.Caller(0)
	defer func() {
		for _, m := range regexp.MustCompile(`(?m)^  (\S.*) at misuse_test.go:(\d+)`).FindAllStringSubmatch(fmt.Sprint(recover()), -1) {
			line, _ := strconv.Atoi(m[2])
			places = append(places, m[1]+" "+mark(tracker.Frame{File: file, Line: line}))
		}
	}()
	f()
	return nil
}

func TestMisuseNamesThreePlaces(t *testing.T) {
	p := sharedptr.New(1, nil)
	defer p.Put()
	q := p.Get() // @taken
	q.Put()      // @put
	for offence, f := range map[string]func(){
		"put again again":     func() { q.Put() },   // @again
		"used by Get get":     func() { q.Get() },   // @get
		"used by Value value": func() { q.Value() }, // @value
	} {
		assert.Equal(t, []string{"taken taken", "put put", offence}, placesIn(f))
		assert.Equal(t, 1, p.Count())
	}
}

// A Put records only a few calls, which must reach past whatever relayed it.
func TestMisuseNamesAnIndirectPut(t *testing.T) {
	var slot sharedptr.Slot[int]
	var none sharedptr.Ptr[int]
	for name, put := range map[string]func(sharedptr.Ptr[int]){
		"reset":    func(p sharedptr.Ptr[int]) { p.Reset() },                       // @reset
		"store":    func(p sharedptr.Ptr[int]) { slot.Store(p); slot.Store(none) }, // @store
		"once":     func(p sharedptr.Ptr[int]) { new(sync.Once).Do(p.Put) },        // @once
		"deferred": func(p sharedptr.Ptr[int]) { defer p.Put() },                   // @deferred
	} {
		p := sharedptr.New(1, nil)
		put(p)
		assert.Contains(t, placesIn(p.Put), "put "+name)
	}
}

func TestADecTooManyShowsTheEarlierOnes(t *testing.T) {
	assert.Equal(t, []string{"this call third", "+1 init", "+1 inc", "-1 first", "-1 second"}, placesIn(func() {
		c := new(counted)
		c.refs.Init(c) // @init
		c.refs.Inc()   // @inc
		c.refs.Dec()   // @first
		c.refs.Dec()   // @second
		c.refs.Dec()   // @third
	}))
}

func TestLoggedMisuseChangesNothing(t *testing.T) {
	isolate.Run(t, func() {
		var log bytes.Buffer
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
		p := sharedptr.New(1, nil)
		q := p.Get()
		q.Put()
		for range 3 {
			q.Put()
			assert.Equal(t, 1, q.Value())
		}
		assert.Equal(t, 1, p.Count())
		p.Put()
		assert.Equal(t, 1, strings.Count(log.String(), "second Put"))
		assert.Equal(t, 1, strings.Count(log.String(), "Value after Put"))
	}, "REFLEAK=misuse=log")
}

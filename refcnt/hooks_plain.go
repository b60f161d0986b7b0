//go:build !refleak

package refcnt

import "github.com/refleak/refleak/internal/rt/counter"

func (c *Count) inc()                              { c.word.Inc() }
func (c *Count) starting(any)                      {}
func (c *Count) added(int)                         {}
func (c *Count) dropping()                         {}
func (c *Count) keep()                             {}
func (c *Count) explain(fault counter.Fault) error { return fault }

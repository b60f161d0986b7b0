// Package other takes from a pool, and does not import sync.
package other

import "example.com/pairs/pools"

func Take() any { return pools.Messages.Get() }

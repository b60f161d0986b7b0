//go:build !refleak

package leakhttp

import "github.com/refleak/refleak/internal/rt/format/endpoint"

var handler = &endpoint.Handler{Off: "tracking is off: the program was built without -tags refleak"}

//go:build refleak

package leakhttp

import (
	"github.com/refleak/refleak/internal/rt/listener"
	_ "github.com/refleak/refleak/tracker" // it starts the periodic check
)

var handler = listener.Handler

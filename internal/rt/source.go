// Package rt holds the source of the packages below it, which run inside users'
// programs. The refleak command compiles them into programs that have never
// heard of refleak, so they import only each other and the standard library.
package rt

import "embed"

// Source has every package below this one, tests included.
//
//go:embed */*.go */*.s */*/*.go format/htmlreport/page.* format/htmlreport/script
var Source embed.FS

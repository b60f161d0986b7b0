// Package programs keeps in go.mod what the tools' tests import.
package programs

import _ "go.uber.org/goleak"

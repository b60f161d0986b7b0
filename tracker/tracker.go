// Package tracker reports live references.
package tracker

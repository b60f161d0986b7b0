// Package cursors leaks a resource that only its refleak.conventions tells of.
package cursors

import "example.com/cursors/kv"

func Has(db *kv.DB, key string) bool {
	c := db.Scan()
	for c.Next() {
		if c.Key() == key {
			return true
		}
	}
	c.Close()
	return false
}

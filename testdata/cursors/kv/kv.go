// Package kv stands for a library whose cursors must be closed. Nothing in its code says so.
package kv

type DB struct {
	Keys    []string
	readers map[*Cursor]bool
}

type Cursor struct {
	db   *DB
	next int
}

func (db *DB) Scan() *Cursor {
	if db.readers == nil {
		db.readers = map[*Cursor]bool{}
	}
	c := &Cursor{db: db}
	db.readers[c] = true
	return c
}

func (c *Cursor) Next() bool  { c.next++; return c.next <= len(c.db.Keys) }
func (c *Cursor) Key() string { return c.db.Keys[c.next-1] }
func (c *Cursor) Close()      { delete(c.db.readers, c) }

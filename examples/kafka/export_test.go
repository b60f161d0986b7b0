package kafka

// WatchClient returns a function that reports whether the last reference to the C handle of p is gone.
func WatchClient(p *Producer) (destroyed func() bool) {
	weak := p.client.Weak()
	return func() bool {
		c, alive := weak.Get()
		c.Put()
		return !alive
	}
}

// LetGoOfProducer breaks the rule that a topic holds its producer.
func LetGoOfProducer(t *Topic) {
	t.producer.Reset()
	t.handle.Value().client.Reset()
}

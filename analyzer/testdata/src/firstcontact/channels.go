package firstcontact

// forward takes b over on both paths.
func forward(b *Buf, out chan<- *Buf) {
	if b.size() == 0 {
		b.release()
		return
	}
	b.retain()
	out <- b
	b.release()
}

func forwardOrForget(b *Buf, quiet func() bool) { // want `b is released on some paths but not on others`
	if quiet() {
		return
	}
	b.release()
}

// Three channels of one type: one gives, one lends, and one does neither right.
type Pipes struct {
	jobs, peek, muddled chan *Buf
	ack                 chan int
}

func (p *Pipes) give()     { p.jobs <- newBuf() }
func (p *Pipes) work() int { b := <-p.jobs; defer b.release(); return b.size() }
func (p *Pipes) shirk() int {
	b := <-p.jobs // want `the reference from the channel is never released`
	return b.size()
}

func (p *Pipes) show() { b := newBuf(); p.peek <- b; <-p.ack; b.release() }
func (p *Pipes) look() { b := <-p.peek; p.ack <- b.size() }

func (p *Pipes) take() { (<-p.muddled).release() }
func (p *Pipes) post() {
	b := newBuf()
	defer b.release()
	p.muddled <- b // want `the receiver from channel muddled will release this reference, and so does its sender`
}

package firstcontact

// A client looks an inode up many times, and forgets all those references at once.
type inode struct {
	refs int64
	name string
	data []byte
}

func (n *inode) Ref() { n.refs++ }

func (n *inode) DeRef(count int64) {
	if n.refs -= count; n.refs == 0 {
		n.data = nil
	}
}

func (n *inode) describe() string { return n.name }

func lookUp(n *inode) string {
	n.Ref()
	return n.describe()
}

func lookUpBriefly(n *inode, hidden bool) string {
	n.Ref() // want `not released on every path`
	if hidden {
		return ""
	}
	defer n.DeRef(1)
	return n.describe()
}

// Nor does a directory own the references on its children.
type directory struct{ children []*inode }

func (d *directory) add(n *inode) { n.Ref(); d.children = append(d.children, n) }
func (d *directory) close()       { d.children = nil }

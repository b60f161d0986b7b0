package live

import (
	"reflect"
	"strings"
	"sync"
)

// TypeName returns the name that reports give t.
func TypeName(t reflect.Type) string { return asWritten(t.String()) }

// asWritten puts byte for uint8 as the element of a slice or an array. Package
// reflect cannot tell them apart, and there it is nearly always written byte.
func asWritten(name string) string {
	const element = "]uint8"
	for from := 0; ; {
		i := strings.Index(name[from:], element)
		if i < 0 {
			return name
		}
		before, after := name[:from+i], name[from+i+len(element):]
		from += i + 1
		isList := strings.HasSuffix(strings.TrimRight(before, "0123456789"), "[")
		if isList && (after == "" || strings.ContainsAny(after[:1], " ,;)]")) {
			name = before + "]byte" + after
		}
	}
}

// typeNames remembers the last name, since neighbours tend to share a type.
type typeNames struct {
	contents reflect.Type
	name     string
}

func (n *typeNames) of(o *Object) string {
	if t := reflect.TypeOf(o.contents); t != n.contents {
		n.contents, n.name = t, o.typeName()
	}
	return n.name
}

var valueTypeNames sync.Map // from the type of an Object's contents

func (o *Object) typeName() string {
	t := reflect.TypeOf(o.contents)
	name, ok := valueTypeNames.Load(t)
	if !ok {
		name = TypeName(t.Elem().Field(0).Type)
		valueTypeNames.Store(t, name)
	}
	return name.(string)
}

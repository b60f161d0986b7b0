package resource

// FieldKey stands for a field of a type such as bytes.Buffer, in a list that has to fit on the linker's command
// line. It is the 64-bit FNV-1a hash of both, cut to eight letters, and a dot: keys can be joined, and searched as a string.
func FieldKey(typ, field string) string {
	hash := uint64(14695981039346656037)
	for _, b := range []byte(typ + "." + field) {
		hash = (hash ^ uint64(b)) * 1099511628211
	}
	key := []byte("........" + ".")
	for i := range len(key) - 1 {
		key[i], hash = 'a'+byte(hash%26), hash/26
	}
	return string(key)
}

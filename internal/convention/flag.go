package convention

// A flag is a clause without arguments, with the field that it sets.
type flag struct {
	word  string
	field *bool
}

type flags []flag

func (t *Type) flags() flags {
	return flags{{"fresh", &t.Fresh}, {"lasting", &t.Lasting}, {"no-fix", &t.NoFix}, {"untracked", &t.Untracked}, {"repeatable", &t.Repeatable}}
}

func (f *Func) flags() flags {
	return flags{{"callback", &f.Callback}, {"once", &f.Once}, {"copy", &f.Copy}, {"no-return", &f.NoReturn}, {"fill", &f.Fill}, {"repeatable", &f.Repeatable}}
}

func (fs flags) set(word string) {
	for _, f := range fs {
		if f.word == word {
			*f.field = true
		}
	}
}

func (fs flags) words() (words []string) {
	for _, f := range fs {
		words = append(words, f.word)
	}
	return words
}

// clauses spells the flags that are set.
func (fs flags) clauses() (words []string) {
	for _, f := range fs {
		if *f.field {
			words = append(words, f.word)
		}
	}
	return words
}

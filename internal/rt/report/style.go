package report

// A Style is a look on a terminal, as a Select Graphic Rendition code.
type Style string

// The styles of refleak's output.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Cyan   Style = "1;36"
)

// Paint returns s in the style, if t has colour.
func (t Text) Paint(style Style, s string) string {
	if !t.Color {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

package gocmd

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Overlay returns the files that -overlay puts in place of others, by the absolute paths
// of those. One that it removes has the empty string. Without the flag, the map is empty.
func (fs Flags) Overlay() (map[string]string, error) {
	files := map[string]string{}
	name, _ := fs.Last("overlay")
	if name == "" {
		return files, nil
	}
	var overlay struct{ Replace map[string]string }
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &overlay)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the overlay %s: %w", name, err)
	}
	for original, replacement := range overlay.Replace {
		if original, err = filepath.Abs(original); err != nil {
			return nil, err
		}
		files[original] = replacement
	}
	return files, nil
}

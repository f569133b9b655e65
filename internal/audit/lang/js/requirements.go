package js

import (
	"encoding/json"
	"maps"
	"path/filepath"
)

func (f *frontEnd) Requirements(dir string) map[string]string {
	path := filepath.Join(dir, "package.json")
	if !f.files.Exists(path) {
		return nil
	}
	var asked struct{ Dependencies, DevDependencies, PeerDependencies map[string]string }
	// One that can't be read asks for no release in particular.
	if text, err := f.files.Read(path); err == nil {
		_ = json.Unmarshal([]byte(text), &asked)
	}
	requirements := map[string]string{}
	for _, table := range []map[string]string{asked.DevDependencies, asked.PeerDependencies, asked.Dependencies} {
		maps.Copy(requirements, table)
	}
	return requirements
}

package audit

import (
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// pack is the files that are analysed together: one package in one language. Packages are
// analysed side by side and then forgotten, so memory follows the largest, not their number.
type pack struct {
	packKey
	files []source.Entry
	size  int64
}

type packKey struct {
	language source.Language
	dir      string
	// installed is set inside node_modules.
	installed bool
}

var manifestNames = map[source.Language]string{source.JavaScript: "package.json", source.Python: "pyproject.toml", source.Go: "go.mod"}

// packsOf groups the files by their nearest manifest, in the order of the files.
func packsOf(files []source.Entry, manifests map[string]bool) []*pack {
	var packs []*pack
	byKey, byDir := map[packKey]*pack{}, map[packKey]*pack{}
	for _, file := range files {
		folder := packKey{language: file.Language, dir: filepath.Dir(file.Path)}
		p := byDir[folder]
		if p == nil {
			key := packOf(folder, file.Dependency, manifests)
			if p = byKey[key]; p == nil {
				p = &pack{packKey: key}
				byKey[key], packs = p, append(packs, p)
			}
			byDir[folder] = p
		}
		p.files, p.size = append(p.files, file), p.size+file.Size
	}
	return packs
}

func packOf(folder packKey, dependency bool, manifests map[string]bool) packKey {
	if dir := source.InstalledPackage(folder.dir); dependency && dir != "" {
		return packKey{folder.language, dir, strings.Contains(dir, "node_modules")}
	}
	for !manifests[filepath.Join(folder.dir, manifestNames[folder.language])] && folder.dir != filepath.Dir(folder.dir) {
		folder.dir = filepath.Dir(folder.dir)
	}
	return folder
}

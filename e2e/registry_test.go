//go:build linux

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A registry serves, on loopback, the packages that are installed in e2e/ and those that a test publishes: to npm at
// its top, and to uv and pip below /simple.
type registry struct {
	*httptest.Server
	t    *testing.T
	lock sync.Mutex
	// folders holds each npm package's versions, the latest last.
	folders  map[string][]string
	wheels   map[string][]byte
	requests int
}

func newRegistry(t *testing.T) *registry {
	r := &registry{t: t, folders: map[string][]string{}, wheels: map[string][]byte{}}
	var lock struct{ Packages map[string]object }
	must(t, json.Unmarshal([]byte(readFile(t, filepath.Join(here, "package-lock.json"))), &lock))
	for path := range lock.Packages {
		if at := strings.LastIndex(path, "node_modules/"); at >= 0 && exists(filepath.Join(here, path)) {
			name, dir := path[at+len("node_modules/"):], []string{filepath.Join(here, path)}
			if at == 0 {
				r.folders[name] = append(r.folders[name], dir...)
			} else {
				r.folders[name] = append(dir, r.folders[name]...)
			}
		}
	}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

// publish makes the files the latest version of a package whose program is index.js.
func (r *registry) publish(name, version string, manifest object, files map[string]string) {
	manifest["name"], manifest["version"], manifest["bin"] = name, version, "index.js"
	encoded, err := json.Marshal(manifest)
	must(r.t, err)
	files["package.json"] = string(encoded)
	r.lock.Lock()
	defer r.lock.Unlock()
	r.folders[name] = append(r.folders[name], folder(r.t, files))
}

// publishWheel adds a package with one module, whose main is a program of the package's name.
func (r *registry) publishWheel(name, version, source string) {
	module := strings.ReplaceAll(name, "-", "_")
	info := module + "-" + version + ".dist-info/"
	files := map[string]string{
		module + "/__init__.py":   source,
		info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version),
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %s:main\n", name, module),
	}
	record := info + "RECORD,,\n"
	for path := range files {
		record += path + ",,\n"
	}
	files[info+"RECORD"] = record
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for path, text := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: path, Method: zip.Deflate})
		must(r.t, err)
		_, err = entry.Write([]byte(text))
		must(r.t, err)
	}
	must(r.t, archive.Close())
	r.lock.Lock()
	defer r.lock.Unlock()
	r.wheels[module+"-"+version+"-py3-none-any.whl"] = wheel.Bytes()
}

func (r *registry) requestCount() int {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.requests
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.requests++
	path := strings.Trim(request.URL.Path, "/")
	name, version, isTarball := strings.Cut(strings.TrimSuffix(path, ".tgz"), "/-/")
	switch project, isIndex := strings.CutPrefix(path, "simple/"); {
	case isIndex:
		w.Header().Set("Content-Type", "text/html")
		for file := range r.wheels {
			if strings.HasPrefix(file, strings.ReplaceAll(project, "-", "_")+"-") {
				fmt.Fprintf(w, "<a href=\"/%s\">%[1]s</a>\n", file)
			}
		}
	case r.wheels[path] != nil:
		_, _ = w.Write(r.wheels[path])
	case r.folders[name] == nil:
		http.NotFound(w, request)
	default:
		versions, latest := object{}, ""
		for _, dir := range r.folders[name] {
			var manifest object
			data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
			_ = json.Unmarshal(data, &manifest)
			if latest, _ = manifest["version"].(string); isTarball && latest == version {
				_, _ = w.Write(tarball(r.t, dir))
				return
			}
			versions[latest] = with(manifest, "dist", object{"tarball": r.URL + "/" + name + "/-/" + latest + ".tgz"})
		}
		_ = json.NewEncoder(w).Encode(object{"name": name, "versions": versions, "dist-tags": object{"latest": latest}})
	}
}

func tarball(t *testing.T, dir string) []byte {
	var packed bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	archive := tar.NewWriter(compressed)
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "package/" + path, Mode: 0o755, Size: int64(len(data))})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	})
	if err != nil || archive.Close() != nil || compressed.Close() != nil {
		t.Errorf("packing %s: %v", dir, err)
	}
	return packed.Bytes()
}

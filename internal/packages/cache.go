package packages

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// An Install is a request's packages on disk.
type Install struct {
	// Root holds node_modules, or is a Python environment.
	Root string `json:"-"`
	// Name and Version are the server's package's, and empty for an environment that only serves a script.
	Name    string `json:"name"`
	Version string `json:"version"`
	// Local is set for a project's own install, which changes with the project.
	Local bool `json:"-"`

	// dir is an npm package's folder where that is not Root/node_modules/Name.
	dir string
	// file is its program, where the line names one of several.
	file string
}

// A Cache is a folder of installs. Each has a folder of its own, since a Python environment can't be moved, and is
// whole once that has a receipt. A file named by a request's key names the install that the request gets.
type Cache string

const receiptName = "shellguard.json"

// UserCache gives the user's own cache.
func UserCache() (Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding the cache folder: %w", err)
	}
	return Cache(filepath.Join(dir, "shellguard", "packages")), nil
}

// Open gives the install in a folder of some cache, or nil if it is gone or not whole.
func Open(root string) *Install {
	install := &Install{Root: root}
	if !filepath.IsAbs(root) || json.Unmarshal([]byte(readText(filepath.Join(root, receiptName))), install) != nil {
		return nil
	}
	// A Python environment dies with the interpreter that it links to.
	if exists(filepath.Join(root, "pyvenv.cfg")) && !exists(pythonProgram(root, "python")) {
		return nil
	}
	return install
}

func (c Cache) pointer(r Request) string { return filepath.Join(string(c), r.key()+".current") }

// Find gives the install that a request got before, or nil.
func (c Cache) Find(r Request) *Install {
	name := readText(c.pointer(r))
	if !filepath.IsLocal(name) {
		return nil
	}
	return Open(filepath.Join(string(c), name))
}

// Ensure is Find, and downloads where that gives nothing.
func (c Cache) Ensure(ctx context.Context, r Request) (*Install, error) {
	if install := c.Find(r); install != nil {
		return install, nil
	}
	install, err := c.Download(ctx, r)
	if err != nil {
		return nil, err
	}
	if first := c.Find(r); first != nil { // another client started the same server meanwhile
		install.Remove()
		return first, nil
	}
	return install, c.Keep(r, install)
}

// Download installs a request anew, and leaves what Find gives as it was.
func (c Cache) Download(ctx context.Context, r Request) (*Install, error) {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(realPath(string(c)), r.key()+".")
	if err != nil {
		return nil, err
	}
	install := &Install{Root: root}
	if err = r.install(ctx, install); err == nil {
		receipt, _ := json.Marshal(install) // strings always encode
		err = os.WriteFile(filepath.Join(root, receiptName), receipt, 0o600)
	}
	if err != nil {
		install.Remove()
		return nil, err
	}
	return install, nil
}

// Keep makes an install of this cache the one that a request gets.
func (c Cache) Keep(r Request, install *Install) error {
	temporary := c.pointer(r) + rand.Text()
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, []byte(filepath.Base(install.Root)), 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, c.pointer(r))
}

// Remove deletes an install that Download made.
func (i *Install) Remove() {
	if err := os.Remove(filepath.Join(i.Root, receiptName)); err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(i.Root) // without its receipt, what is left is never used
	}
}

package packages

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tarOf writes no contents, so that an entry can claim any size.
func tarOf(t *testing.T, header tar.Header) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	must(t, tar.NewWriter(compressed).WriteHeader(&header))
	must(t, compressed.Close())
	return packed.Bytes()
}

func zipOf(t *testing.T, name string, mode fs.FileMode, claimedSize uint64) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	contents := []byte("four")
	header := &zip.FileHeader{Name: name, CompressedSize64: 4, UncompressedSize64: claimedSize, CRC32: crc32.ChecksumIEEE(contents)}
	header.SetMode(mode)
	entry, err := archive.CreateRaw(header)
	must(t, err)
	_, err = entry.Write(contents)
	must(t, err)
	must(t, archive.Close())
	return packed.Bytes()
}

func TestArchivesAreUntrusted(t *testing.T) {
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"a.tgz", tarOf(t, tar.Header{Name: "package/a.js"}), ""},
		{"a.tgz", tarOf(t, tar.Header{Name: "package/../../out.js"}), "leads out"},
		{"a.tgz", tarOf(t, tar.Header{Name: "/out.js"}), "leads out"},
		{"a.tgz", tarOf(t, tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."}), "is a link"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"}), "is a link"},
		{"a.tgz", tarOf(t, tar.Header{Name: "a", Typeflag: tar.TypeFifo}), "neither a file"},
		{"a.tgz", tarOf(t, tar.Header{Name: "a", Size: 1 << 40}), "limit"},
		{"a.tgz", tarOf(t, tar.Header{Name: strings.Repeat("a/", 100) + "a"}), "deep"},
		{"a.tgz", tarOf(t, tar.Header{Name: "a", Size: 10}), "unexpected EOF"},
		{"a.tgz", []byte("<html>Not found</html>"), "not a gzipped tar"},
		{"a.whl", zipOf(t, "a/a.py", 0o644, 4), ""},
		{"a.whl", zipOf(t, `..\out.py`, 0o644, 4), "leads out"},
		{"a.whl", zipOf(t, "a", fs.ModeSymlink, 4), "is a link"},
		{"a.whl", zipOf(t, "a", 0o644, 1<<40), "limit"},
		{"a.whl", zipOf(t, "a", 0o644, 1), "not a valid zip"},
	} {
		dir := tree(t, map[string]string{c.name: string(c.data)})
		into := filepath.Join(dir, "into")
		must(t, os.Mkdir(into, 0o700))
		code, err := Fetch(t.Context(), filepath.Join(dir, c.name), into)
		if c.want == "" && (err != nil || len(glob(code.Dir, "a.js", "a/a.py")) != 1) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %v, want %q", c.name, err, c.want)
		}
		if len(glob(dir, "*")) != 2 {
			t.Errorf("%s wrote outside: %v", c.name, glob(dir, "*"))
		}
	}
}

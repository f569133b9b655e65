package packages

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxUnpackedBytes = 512 << 20
	maxEntries       = 100_000
	maxDepth         = 64
)

var errBomb = errors.New("it unpacks to more than the limit of 512 MB or 100,000 files")

func isArchive(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".whl")
}

// An unpacker writes an archive that nobody vouches for.
type unpacker struct {
	ctx     context.Context
	root    *os.Root
	entries int
	bytes   int64
}

func unpack(ctx context.Context, archive, into string) error {
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{ctx: ctx, root: root}
	if strings.EqualFold(filepath.Ext(archive), ".whl") {
		return u.unzip(archive)
	}
	return u.untar(archive)
}

func (u *unpacker) untar(archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	inflated, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("it is not a gzipped tar archive: %w", err)
	}
	// Headers can be a bomb too.
	limited := &io.LimitedReader{R: inflated, N: 2 * maxUnpackedBytes}
	for entries := tar.NewReader(limited); ; {
		header, err := entries.Next()
		switch {
		case limited.N <= 0:
			return errBomb
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it is damaged: %w", err)
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode |= fs.ModeSymlink
		}
		if err := u.add(header.Name, mode, header.Size, entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) unzip(archive string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("it is not a wheel: %w", err)
	}
	defer entries.Close()
	for _, entry := range entries.File {
		contents, err := entry.Open() // it fails past the size that the entry declares
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		err = u.add(entry.Name, entry.Mode(), int64(min(entry.UncompressedSize64, maxUnpackedBytes+1)), contents)
		if err = errors.Join(err, contents.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) add(name string, mode fs.FileMode, size int64, contents io.Reader) error {
	local := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	u.entries++
	u.bytes += min(size, maxUnpackedBytes+1)
	switch {
	case u.ctx.Err() != nil:
		return u.ctx.Err()
	case u.entries > maxEntries || u.bytes > maxUnpackedBytes:
		return errBomb
	case !filepath.IsLocal(local):
		return fmt.Errorf("its entry %.200q leads out of the archive", name)
	case strings.Count(local, "/") > maxDepth:
		return fmt.Errorf("its entry %.200q lies more than %d folders deep", name, maxDepth)
	case mode&fs.ModeSymlink != 0:
		return fmt.Errorf("its entry %.200q is a link", name)
	case mode.IsDir():
		return nil
	case !mode.IsRegular():
		return fmt.Errorf("its entry %.200q is neither a file nor a folder", name)
	}
	if err := u.root.MkdirAll(path.Dir(local), 0o700); err != nil {
		return err
	}
	// Of two entries with one name, the later is the one that gets installed.
	file, err := u.root.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("unpacking %.200q: %w", name, err)
	}
	return nil
}

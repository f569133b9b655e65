package document

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileBytes = 64 << 20
	maxAttempts  = 10
)

var errChanged = errors.New("another program keeps changing it")

// Read parses a file.
func Read(path string) (*Document, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// ReadText gives a file's text, which is UTF-8 unless a byte-order mark says otherwise.
func ReadText(path string) (string, error) {
	data, err := readBytes(path)
	if err != nil {
		return "", withoutPath(err)
	}
	return encodingOf(data).NewDecoder().String(string(data))
}

func readBytes(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return nil, errors.New("it is over the limit of 64 MB")
	}
	return os.ReadFile(path)
}

func encodingOf(data []byte) encoding.Encoding {
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			return marked
		}
	}
	return encoding.Nop
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Writable says why Update would refuse a file, if it would.
func Writable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return withoutPath(err)
	case info.Mode().Perm()&0o200 == 0:
		return errors.New("it is read-only")
	case linkCount(info) > 1:
		return errors.New("it has hard links, which replacing it would part")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("it can't be written: %w", withoutPath(err))
	}
	return file.Close()
}

// Update replaces a file with what change makes of it, and keeps its encoding, mode, owner and the links to it.
// A reader sees the old contents or the new. If another program writes meanwhile, change is called again on that.
func Update(path string, change func(*Document) (*Document, error)) error {
	err := errChanged
	for attempt := 0; attempt < maxAttempts && errors.Is(err, errChanged); attempt++ {
		err = tryUpdate(path, change)
	}
	return withoutPath(err)
}

func tryUpdate(path string, change func(*Document) (*Document, error)) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	old, err := readBytes(target)
	if err != nil {
		return err
	}
	data, err := changed(path, old, change)
	if err != nil || bytes.Equal(data, old) {
		if !holds(target, old) {
			return errChanged // what failed may have been half of another program's write
		}
		return err
	}
	if err := Writable(target); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(target), ".shellguard-"+rand.Text())
	defer os.Remove(temporary)
	if err := writeLike(target, temporary, data); err != nil {
		return err
	}
	if !holds(target, old) {
		return errChanged
	}
	return replace(target, temporary, old)
}

func changed(path string, old []byte, change func(*Document) (*Document, error)) ([]byte, error) {
	codec := encodingOf(old)
	text, err := codec.NewDecoder().Bytes(old)
	if again, _ := codec.NewEncoder().Bytes(text); err != nil || len(text) > 0 && !bytes.Equal(again, old) {
		return nil, errors.New("it holds bytes that its byte-order mark rules out")
	}
	d, err := Parse(path, string(text))
	if err == nil {
		d, err = change(d)
	}
	if err != nil {
		return nil, err
	}
	return codec.NewEncoder().Bytes([]byte(d.Text))
}

func holds(path string, data []byte) bool {
	now, err := readBytes(path)
	return err == nil && bytes.Equal(now, data)
}

func writeLike(model, path string, data []byte) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, copyOwner(model, info, file), file.Chmod(info.Mode()), file.Sync(), file.Close())
}

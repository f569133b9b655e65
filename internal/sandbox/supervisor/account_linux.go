//go:build linux && (amd64 || arm64)

package supervisor

import (
	"encoding/binary"
	"io"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// A command learns its own user's name without reading /etc/passwd, which lists everyone: glibc asks the name service
// cache before it opens that file, and the supervisor answers in that daemon's place.
const nameCacheSocket = "/var/run/nscd/socket"

// The requests, and the version, of nscd's protocol.
const (
	userByName = iota
	userByID
	groupByName
	groupByID

	nameCacheVersion = 2
)

func (c *call) connectToAccounts(s socket) error {
	if c.Paths.Judge("/etc/passwd", access.ReadFiles).Allowed() {
		return unix.ENOENT
	}
	return c.serveOver(s, answerAccountQuery)
}

type account struct{ user, home, group string }

var ownAccount = sync.OnceValue(func() (a account) {
	if current, err := user.Current(); err == nil {
		a.user, a.home = current.Username, current.HomeDir
	}
	if group, err := user.LookupGroupId(strconv.Itoa(os.Getgid())); err == nil {
		a.group = group.Name
	}
	return a
})

// answerAccountQuery hangs up on any other kind of request, at which glibc goes on without the cache.
func answerAccountQuery(connection io.ReadWriter) {
	var query struct{ Version, Kind, KeyLength uint32 }
	if binary.Read(connection, binary.NativeEndian, &query) != nil || query.Kind > groupByID || query.KeyLength > 1024 {
		return
	}
	keyBytes := make([]byte, query.KeyLength)
	if _, err := io.ReadFull(connection, keyBytes); err != nil {
		return
	}
	a, key, uid, gid := ownAccount(), strings.TrimSuffix(string(keyBytes), "\x00"), os.Getuid(), os.Getgid()
	size := func(text string) int { return len(text) + 1 }
	const password, shell = "x", "/bin/sh"
	header, texts := []int{nameCacheVersion, 0, 0, 0, -1, -1, 0, 0, 0}, []string{}
	switch {
	case a.user != "" && (query.Kind == userByName && key == a.user || query.Kind == userByID && key == strconv.Itoa(uid)):
		header = []int{nameCacheVersion, 1, size(a.user), size(password), uid, gid, size(""), size(a.home), size(shell)}
		texts = []string{a.user, password, "", a.home, shell}
	case a.group != "" && (query.Kind == groupByName && key == a.group || query.Kind == groupByID && key == strconv.Itoa(gid)):
		header, texts = []int{nameCacheVersion, 1, size(a.group), size(password), gid, 0}, []string{a.group, password}
	}
	var reply []byte
	for _, field := range header {
		reply = binary.NativeEndian.AppendUint32(reply, uint32(field))
	}
	for _, text := range texts {
		reply = append(append(reply, text...), 0)
	}
	_, _ = connection.Write(reply)
}

package guard_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/guard"
)

const (
	namespaceVariable = "SHELLGUARD_TEST_NAMESPACE"
	// public is of a block for documentation, and is put on the namespace's loopback.
	public = "203.0.113.7"
)

// inOwnNetwork reruns the test in a network namespace with nothing but loopback, as root and then as nobody. It reports
// whether this is such a run.
func inOwnNetwork(t *testing.T, alsoAsNobody bool) bool {
	needSandbox(t)
	rerun := func(stage string, attr syscall.SysProcAttr) {
		cmd := testBinary(t, "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.SysProcAttr = append(cmd.Env, namespaceVariable+"="+stage, "PATH="+os.Getenv("PATH")), &attr
		if home, ok := os.LookupEnv("HOME"); ok && attr.Credential == nil {
			cmd.Env = append(cmd.Env, "HOME="+home)
		}
		output, err := cmd.CombinedOutput()
		if cmd.Process == nil && os.Getuid() != 0 {
			t.Skipf("this user can't make a network namespace: %v", err)
		}
		if t.Logf("\n%s", output); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
			t.Fatal(err)
		}
	}
	switch os.Getenv(namespaceVariable) {
	case "":
		if os.Getuid() == 0 {
			rerun("root", syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET})
			return false
		}
		rerun("user", syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		})
		return false
	case "root":
		raiseLoopback(t)
		if alsoAsNobody {
			rerun("nobody", syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}})
		}
	case "user":
		raiseLoopback(t)
	}
	return true
}

func raiseLoopback(t *testing.T) {
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	defer unix.Close(socket)
	up, alias := must(unix.NewIfreq("lo")), must(unix.NewIfreq("lo:1"))
	up.SetUint16(unix.IFF_UP)
	check(t, errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up),
		alias.SetInet4Addr(netip.MustParseAddr(public).AsSlice()), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias)))
}

// resolver becomes this process's, and gives a function that lists the names that it was asked for.
func resolver(t *testing.T, records map[string][]string) func() []string {
	socket := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { socket.Close() })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}}
	var asked sync.Map
	go func() {
		buffer := make([]byte, 1500)
		for n, from, err := socket.ReadFrom(buffer); err == nil; n, from, err = socket.ReadFrom(buffer) {
			var m dnsmessage.Message
			if m.Unpack(buffer[:n]) != nil {
				continue
			}
			q := m.Questions[0]
			name := strings.TrimSuffix(q.Name.String(), ".")
			asked.Store(name, true)
			m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
			for _, record := range records[name] {
				header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
				if a := netip.MustParseAddr(record); a.Is4() && q.Type == dnsmessage.TypeA {
					m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: a.As4()}})
				} else if a.Is6() && q.Type == dnsmessage.TypeAAAA {
					m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AAAAResource{AAAA: a.As16()}})
				}
			}
			_, _ = socket.WriteTo(must(m.Pack()), from)
		}
	}()
	return func() (names []string) {
		for name := range asked.Range {
			names = append(names, name.(string))
		}
		return names
	}
}

func TestHosts(t *testing.T) {
	if !inOwnNetwork(t, true) {
		return
	}
	asked := resolver(t, map[string][]string{
		"api.test": {public}, "other.test": {public}, "a.wild.test": {public}, "wild.test": {public}, "inner.wild.test": {"127.0.0.1"},
		"second.test": {"127.0.0.9", public}, "six.test": {"::1"},
	})
	_, reached := counter(t, "tcp", public+":8001")
	_, reachedSix := counter(t, "tcp", "[::1]:8001")
	_, wrongPort := counter(t, "tcp", public+":8002")
	_, local := counter(t, "tcp", "127.0.0.1:8001")
	datagrams, received := listener(t, "udp", public+":8001")
	g := actorGuard(t, guard.Entry{Hosts: []string{"API.test:8001", "*.wild.test:8001", "second.test:8001", "six.test:8001"}}, guard.Options{})

	for _, name := range []string{"api.test", "a.wild.test", "second.test", "six.test"} {
		succeeds(t, g, act("send", "tcp", name+":8001"))
	}
	for address, advice := range map[string]string{
		"other.test:8001": "other.test", "wild.test:8001": "wild.test", "leak.api.test:8001": "leak.api.test", "api.test:8002": "api.test:8002",
		"inner.wild.test:8001": "inner.wild.test:8001", public + ":8001": public + ":8001", "localhost:8001": "localhost:8001",
	} {
		result := must(g.Exec(t.Context(), act("lookup", "api.test", "then", "send", "tcp", address)))
		if result.ExitCode == 0 || !strings.Contains(result.Hint, `hosts = ["`+advice+`"]`) {
			t.Errorf("%s gave %+v", address, result)
		}
	}
	refused(t, g, act("send", "udp", "api.test:8001"), "EACCES")
	refused(t, g, act("send-datagram", datagrams), "ENOTCONN")
	refused(t, g, act("fast-open", public+":8002"), "ENOTSUP")
	refused(t, g, act("listen"), "EACCES")
	refused(t, g, act("listen-unbound"), "EACCES")

	eventually(t, "the granted hosts were reached", func() bool { return reached.Load() >= 3 && reachedSix.Load() == 1 })
	names := slices.Sorted(slices.Values(asked()))
	if want := []string{"a.wild.test", "api.test", "inner.wild.test", "second.test", "six.test"}; !slices.Equal(names, want) ||
		reached.Load() != 3 || wrongPort.Load()+local.Load() > 0 {
		t.Errorf("the resolver was asked for %q; connections: %d, %d, %d", names, reached.Load(), wrongPort.Load(), local.Load())
	}

	// The controls.
	named := actorGuard(t, guard.Entry{Hosts: []string{"inner.wild.test:8001", "localhost:8001", public + ":8002"}}, guard.Options{})
	succeeds(t, named, act("send", "tcp", "inner.wild.test:8001", "then", "send", "tcp", "localhost:8001", "then", "send", "tcp", public+":8002"))
	succeeds(t, actorGuard(t, guard.Entry{Network: true}, guard.Options{}),
		act("send-datagram", datagrams, "then", "fast-open", public+":8002", "then", "listen-unbound"))
	if got := received(); got != "hello" {
		t.Errorf("the control's datagram was %q", got)
	}
}

func TestHostsForUnmodifiedPrograms(t *testing.T) {
	needPrograms(t, "git", "node", "python3", "curl")
	if !inOwnNetwork(t, false) {
		return
	}
	// The certificate of Go's test server is for example.com.
	asked := resolver(t, map[string][]string{"example.com": {public}, "other.example.com": {public}})
	repository, cleanUp := repositoryWithOneCommit()
	defer cleanUp()
	check(t, exec.Command("git", "-C", repository, "update-server-info").Run())
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(repository)))
	server.Listener = must(net.Listen("tcp", public+":443"))
	server.StartTLS()
	defer server.Close()
	root := realTempDir(t)
	authority := writeFile(t, root+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	variables := []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}
	for _, name := range variables {
		t.Setenv(name, authority)
	}
	helpers := strings.TrimSpace(string(must(exec.Command("git", "--exec-path").Output())))
	for program, c := range map[string]struct {
		args       []string
		path, want string
	}{
		"node":    {[]string{"-e", `fetch(process.argv[1]).then(r => r.text()).then(console.log)`}, "notes.txt", "second"},
		"python3": {[]string{"-c", `import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read())`}, "notes.txt", "second"},
		"curl":    {[]string{"-sS"}, "notes.txt", "second"},
		"git":     {[]string{"ls-remote"}, ".git", "refs/heads/"},
	} {
		entry := guard.Entry{ToolName: program, Executable: program, Hosts: []string{"example.com"}, Env: variables, Exec: []string{helpers}}
		g := newGuard(t, entry, guard.Options{Roots: []string{root}})
		for _, host := range []string{"example.com", "other.example.com", public} {
			result := must(g.Exec(t.Context(), guard.Call{ToolName: program, Args: append(c.args, "https://"+host+"/"+c.path)}))
			granted := host == "example.com"
			if strings.Contains(result.Stdout, c.want) != granted || !granted && !strings.Contains(result.Hint, "denied connect "+host) {
				t.Errorf("%s to %s: %+v", program, host, result)
			}
		}
	}
	if names := asked(); !slices.Equal(names, []string{"example.com"}) {
		t.Errorf("the resolver was asked for %q", names)
	}
}

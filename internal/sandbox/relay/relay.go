// Package relay decides where a confined command's TCP connections lead.
//
// The command looks names up in a resolver of the relay's, which knows only granted names and asks nobody. It answers
// each with a stand-in address. When the command connects to one, the relay knows which name is meant, and only then
// looks that name up for real. So no other name leaves the machine, and a host's bare address is not granted with it.
package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Stand-ins never reach the wire. They are of a block that no public service uses and that yet doesn't look private,
// since many servers refuse to fetch from a private address.
var standIns = netip.MustParsePrefix("11.111.0.0/16")

const (
	localhost = "localhost"
	// Lookups are kept this long, since the command waits for each.
	lookupLifetime = 30 * time.Second
)

// ErrRefused means that no grant covers a connection.
var ErrRefused = errors.New("the host is not granted")

// A Refusal is a name or an address that no grant covers.
type Refusal struct {
	Host string
	// Port is zero for a lookup.
	Port uint16
	// NotPublic is set where a wildcard would have covered the name, had it led to a public address.
	NotPublic bool
}

// A Relay serves one command. It is safe for concurrent use.
type Relay struct {
	hosts   []Host
	refused func(Refusal)

	mutex     sync.Mutex
	last      netip.Addr
	byName    map[string]*destination
	byStandIn map[netip.Addr]*destination
	lastAsked string
}

type destination struct {
	name    string
	standIn netip.Addr
	// addresses are the real ones, with the last that answered first.
	addresses []netip.Addr
	expires   time.Time
}

// New returns a relay for grants that ParseHost accepts.
func New(grants []string, refused func(Refusal)) (*Relay, error) {
	r := &Relay{refused: refused, last: standIns.Addr(), byName: map[string]*destination{}, byStandIn: map[netip.Addr]*destination{}}
	for _, grant := range grants {
		host, err := ParseHost(grant)
		if err != nil {
			return nil, err
		}
		r.hosts = append(r.hosts, host)
	}
	return r, nil
}

var ownName = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return normalName(name)
})

// lookUp gives what the command is told of a name: nothing, unless it is granted on some port.
func (r *Relay) lookUp(name string) []netip.Addr {
	granted := validName(name) && slices.ContainsFunc(r.hosts, func(h Host) bool { return h.coversName(name) })
	// Java and Kerberos look the machine's own name up as they start.
	if name == localhost || !granted && name != "" && name == ownName() {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if !granted {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	d := r.byName[name]
	if d == nil {
		next := r.last.Next()
		for slices.ContainsFunc(r.hosts, func(h Host) bool { return h.address == next }) {
			next = next.Next()
		}
		if !standIns.Contains(next) {
			return nil
		}
		d = &destination{name: name, standIn: next}
		r.last, r.byName[name], r.byStandIn[next] = next, d, d
	}
	return []netip.Addr{d.standIn}
}

// File gives what the command is to find in place of one of the machine's files for looking up names.
func (r *Relay) File(path string) (text string, ok bool) {
	switch path {
	case "/etc/hosts":
		return r.hostsFile(), true
	case "/etc/resolv.conf":
		// Some resolvers check where a datagram came from, and so take only answers over TCP.
		return "nameserver 127.0.0.1\nsearch .\noptions use-vc\n", true
	case "/etc/nsswitch.conf":
		return "hosts: files dns\n", true
	}
	return "", false
}

// hostsFile serves even resolvers that can't be led to this one, as musl's.
func (r *Relay) hostsFile() string {
	file := "127.0.0.1 localhost\n::1 localhost\n"
	for _, host := range r.hosts {
		if addresses := r.lookUp(host.name); len(addresses) == 1 {
			file += fmt.Sprintf("%s %s\n", addresses[0], host.name)
		}
	}
	return file
}

// Route gives the real addresses to try, in order, for one that the command connects to.
func (r *Relay) Route(ctx context.Context, to netip.AddrPort) ([]netip.Addr, error) {
	address, port := to.Addr().Unmap(), to.Port()
	granted := func(covers func(Host) bool) bool {
		return slices.ContainsFunc(r.hosts, func(h Host) bool { return h.coversPort(port) && covers(h) })
	}
	r.mutex.Lock()
	d := r.byStandIn[address]
	r.mutex.Unlock()
	if d == nil {
		isLocalhost := slices.Contains(r.lookUp(localhost), address)
		if granted(func(h Host) bool { return h.address == address || isLocalhost && !h.subdomains && h.name == localhost }) {
			return []netip.Addr{address}, nil
		}
		refusal := Refusal{Host: address.String(), Port: port}
		if isLocalhost {
			// A program tries both of localhost's addresses, and one grant may be all that it needs.
			if granted(func(h Host) bool { return h.address.IsLoopback() }) && address.Is6() {
				return nil, ErrRefused
			}
			refusal.Host = localhost
		}
		r.refused(refusal)
		return nil, ErrRefused
	}
	if !granted(func(h Host) bool { return h.coversName(d.name) }) {
		r.refused(Refusal{Host: d.name, Port: port})
		return nil, ErrRefused
	}
	addresses, err := r.resolve(ctx, d)
	if err != nil || granted(func(h Host) bool { return !h.subdomains && h.name == d.name }) {
		return addresses, err
	}
	// Whoever owns a subdomain chooses its address.
	if addresses = slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }); len(addresses) == 0 {
		r.refused(Refusal{Host: d.name, Port: port, NotPublic: true})
		return nil, ErrRefused
	}
	return addresses, nil
}

func (r *Relay) resolve(ctx context.Context, d *destination) ([]netip.Addr, error) {
	r.mutex.Lock()
	addresses, fresh := slices.Clone(d.addresses), time.Now().Before(d.expires)
	r.mutex.Unlock()
	if fresh {
		return addresses, nil
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", d.name)
	if err != nil {
		return nil, err
	}
	for i := range found {
		found[i] = found[i].Unmap().WithZone("")
	}
	// IPv4 goes first: the command has made its socket for an IPv4 stand-in.
	slices.SortStableFunc(found, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(d.addresses) > 0 {
		moveFirst(found, d.addresses[0])
	}
	d.addresses, d.expires = found, time.Now().Add(lookupLifetime)
	return slices.Clone(found), nil
}

// Prefer has Route give an address first from now on, once it has answered for a stand-in.
func (r *Relay) Prefer(standIn, answered netip.Addr) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if d := r.byStandIn[standIn.Unmap()]; d != nil {
		moveFirst(d.addresses, answered)
	}
}

func moveFirst(addresses []netip.Addr, first netip.Addr) {
	if i := slices.Index(addresses, first); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
}

// refuseLookup names a refused name, but not its repeats with a search domain added.
func (r *Relay) refuseLookup(name string) {
	r.mutex.Lock()
	repeat := r.lastAsked != "" && strings.HasPrefix(name, r.lastAsked+".")
	if !repeat {
		r.lastAsked = name
	}
	r.mutex.Unlock()
	if !repeat && validName(name) {
		r.refused(Refusal{Host: name})
	}
}

func (r Refusal) String() string { return Host{name: r.Host, port: r.Port}.String() }

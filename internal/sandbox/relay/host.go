package relay

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// A Host is a grant of TCP to a name, to its subdomains, or to an address.
type Host struct {
	// name is in lower case, with no final dot and no "*.". It is empty for an address.
	name       string
	subdomains bool
	address    netip.Addr
	// port is zero for 80 and 443.
	port uint16
}

var hostName = regexp.MustCompile(`^([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z_][a-z0-9_-]{0,62}$|^[0-9]+[g-wyz_-][a-z0-9_-]*$`)

const maxNameLength = 253

func normalName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func validName(name string) bool { return len(name) <= maxNameLength && hostName.MatchString(name) }

// ParseHost reads NAME, *.NAME or ADDRESS, with an optional :PORT.
func ParseHost(text string) (Host, error) {
	if strings.ContainsAny(text, "/@") {
		return Host{}, fmt.Errorf("%q is not NAME[:PORT]; give one host, with no scheme, path or range", text)
	}
	var h Host
	name := strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	if before, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Host{}, fmt.Errorf("%q: a port is a number from 1 to 65535", text)
		}
		name, h.port = before, uint16(number)
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		h.address = address.Unmap()
		return h, nil
	}
	h.name, h.subdomains = strings.CutPrefix(normalName(name), "*.")
	if !validName(h.name) {
		return Host{}, fmt.Errorf("%q is not a host's name in ASCII, *.NAME or an address", text)
	}
	return h, nil
}

func (h Host) String() string {
	name := h.name
	switch {
	case h.subdomains:
		name = "*." + name
	case name == "":
		name = h.address.String()
	}
	if h.port == 0 {
		return name
	}
	return net.JoinHostPort(name, strconv.Itoa(int(h.port)))
}

package relay

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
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

var hostName = regexp.MustCompile(`^([a-z0-9_][a-z0-9_-]*\.)*([a-z0-9_][a-z0-9_-]*)$`)

const maxNameLength, maxLabelLength = 253, 63

func normalName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

// validName leaves out a last label of digits, which C libraries read as an address, as in "127.1".
func validName(name string) bool {
	labels := hostName.FindStringSubmatch(name)
	tooLong := len(name) > maxNameLength || slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return len(label) > maxLabelLength })
	return labels != nil && !tooLong && strings.Trim(labels[2], "0123456789") != ""
}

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

func (h Host) coversPort(port uint16) bool {
	return h.port == port || h.port == 0 && (port == 80 || port == 443)
}

func (h Host) coversName(name string) bool {
	if h.subdomains {
		return strings.HasSuffix(name, "."+h.name)
	}
	return h.name == name
}

// Suggest spells the grant that covers a name or an address, and a port unless that is zero.
func Suggest(name string, port uint16) string {
	if port == 80 || port == 443 {
		port = 0
	}
	return Host{name: name, port: port}.String()
}

var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carriers, overlay networks and one cloud's metadata
	netip.MustParsePrefix("fec0::/10"),
}

var translatedIPv4 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(address netip.Addr) bool {
	if translatedIPv4.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}

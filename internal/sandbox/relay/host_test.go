package relay

import (
	"net/netip"
	"strings"
	"testing"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"API.Example.com.": "api.example.com", "*.example.com:8443": "*.example.com:8443", "[::1]:80": "[::1]:80", "::1": "::1",
		"::ffff:192.0.2.1": "192.0.2.1", "db_1": "db_1",
		"": "", "*": "", "*.": "", "a.*.com": "", "https://a.com": "", "a.com:0": "", "a.com:65536": "", "a.com:": "", "127.1": "",
		"192.0.2.0/24": "", "user@a.com": "", "bücher.example": "", "a b": "", "fe80::1%eth0": "", strings.Repeat("a", 64) + ".com": "",
	} {
		if host, err := ParseHost(text); (err != nil) != (want == "") || err == nil && host.String() != want {
			t.Errorf("%q: got %q, %v", text, host, err)
		}
	}
}

func TestWildcardsCoverOnlyPublicAddresses(t *testing.T) {
	for text, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "64:ff9b::203.0.113.7": true,
		"127.0.0.2": false, "::1": false, "0.0.0.0": false, "::": false, "10.0.0.1": false, "172.16.0.1": false, "192.168.0.1": false,
		"169.254.0.1": false, "fe80::1": false, "fd00::1": false, "100.64.0.1": false, "224.0.0.1": false, "64:ff9b::10.0.0.1": false,
	} {
		if isPublic(netip.MustParseAddr(text)) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

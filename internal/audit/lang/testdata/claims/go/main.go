// Probe reads the names of rows and some texts, and prints what the real functions of those names make of the texts.
package main

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"log"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"time"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/uuid"
	"github.com/kballard/go-shellquote"
)

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(text string) bool {
		_, err := parse(text)
		return err == nil
	}
}

func letter(is func(rune) bool) func(string) bool {
	return func(text string) bool { return len([]rune(text)) == 1 && is([]rune(text)[0]) }
}

func ofBytes(encode func([]byte) string) func(string) string {
	return func(text string) string { return encode([]byte(text)) }
}

var checks = map[string]func(string) bool{
	"unicode.IsLetter": letter(unicode.IsLetter), "unicode.IsDigit": letter(unicode.IsDigit), "unicode.IsNumber": letter(unicode.IsNumber),
	"unicode.IsLower": letter(unicode.IsLower), "unicode.IsUpper": letter(unicode.IsUpper),
	"path.IsAbs":                      path.IsAbs,
	"net.ParseIP":                     func(text string) bool { return net.ParseIP(text) != nil },
	"net.ParseCIDR":                   func(text string) bool { _, _, err := net.ParseCIDR(text); return err == nil },
	"net.ParseMAC":                    parses(net.ParseMAC),
	"net/netip.ParseAddr":             parses(netip.ParseAddr),
	"net/netip.ParseAddrPort":         parses(netip.ParseAddrPort),
	"net/netip.ParsePrefix":           parses(netip.ParsePrefix),
	"github.com/google/uuid.Parse":    parses(uuid.Parse),
	"github.com/google/uuid.Validate": func(text string) bool { return uuid.Validate(text) == nil },
	"strconv.Atoi":                    parses(strconv.Atoi),
	"strconv.ParseBool":               parses(strconv.ParseBool),
	"strconv.ParseInt":                parses(func(text string) (int64, error) { return strconv.ParseInt(text, 0, 64) }),
	"strconv.ParseUint":               parses(func(text string) (uint64, error) { return strconv.ParseUint(text, 0, 64) }),
	"strconv.ParseFloat":              parses(func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }),
	"time.ParseDuration":              parses(time.ParseDuration),
}

var converters = map[string]func(string) string{
	"net/url.QueryEscape":                           url.QueryEscape,
	"net/url.PathEscape":                            url.PathEscape,
	"encoding/hex.EncodeToString":                   ofBytes(hex.EncodeToString),
	"encoding/base32.StdEncoding.EncodeToString":    ofBytes(base32.StdEncoding.EncodeToString),
	"encoding/base32.HexEncoding.EncodeToString":    ofBytes(base32.HexEncoding.EncodeToString),
	"encoding/base64.StdEncoding.EncodeToString":    ofBytes(base64.StdEncoding.EncodeToString),
	"encoding/base64.RawStdEncoding.EncodeToString": ofBytes(base64.RawStdEncoding.EncodeToString),
	"encoding/base64.URLEncoding.EncodeToString":    ofBytes(base64.URLEncoding.EncodeToString),
	"encoding/base64.RawURLEncoding.EncodeToString": ofBytes(base64.RawURLEncoding.EncodeToString),
	"shellescape.Quote":                             shellescape.Quote,
	"shellescape.QuoteCommand":                      func(text string) string { return shellescape.QuoteCommand([]string{text}) },
	"shellquote.Join":                               func(text string) string { return shellquote.Join(text) },
}

// admitted gives what passes of the samples, and of each of those with hostile text put in.
func admitted(passes func(string) bool, samples, hostile []string) (found []string) {
	for _, sample := range samples {
		for at := 0; passes(sample) && at <= len(sample); at++ {
			for _, text := range append(hostile, "") {
				found = append(found, sample[:at]+text+sample[at:], sample[:at]+text+sample[min(at+len(text), len(sample)):])
			}
		}
	}
	return slices.DeleteFunc(found, func(text string) bool { return !passes(text) })
}

func main() {
	var asked struct{ Checks, Encoders, Quoters, Samples, Hostile, Texts []string }
	if err := json.NewDecoder(os.Stdin).Decode(&asked); err != nil {
		log.Fatal(err)
	}
	var results []map[string]any
	for _, name := range asked.Checks {
		if passes := checks[name]; passes != nil {
			results = append(results, map[string]any{"kind": "check", "name": name, "values": admitted(passes, asked.Samples, asked.Hostile)})
		}
	}
	for kind, names := range map[string][]string{"encoder": asked.Encoders, "quoter": asked.Quoters} {
		for _, name := range names {
			var values []string
			for i := 0; converters[name] != nil && i < len(asked.Texts); i++ {
				values = append(values, converters[name](asked.Texts[i]))
			}
			results = append(results, map[string]any{"kind": kind, "name": name, "values": values})
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}

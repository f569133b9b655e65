package source

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// codingComment is PEP 263's: on the first line, or on the second after a blank line or a comment.
var codingComment = regexp.MustCompile(`\A(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)`)

// pythonCodecs turns Python's names, in lower case and with dashes, into IANA's.
var pythonCodecs = []struct {
	name *regexp.Regexp
	iana string
}{
	{regexp.MustCompile(`^(utf-8(-.*)?|utf8?|u8|(us-)?ascii)$`), "utf-8"},
	{regexp.MustCompile(`^((iso-)?latin(-1(-.*)?)?|iso-8859-1-.*)$`), "latin1"},
	{regexp.MustCompile(`^iso-?8859-(\d+)$`), "iso-8859-$1"},
	{regexp.MustCompile(`^latin-?9$`), "iso-8859-15"},
	{regexp.MustCompile(`^cp(125\d|874)$`), "windows-$1"},
	{regexp.MustCompile(`^(shift-?jis|s-?jis|cp932|ms932)$`), "shift_jis"},
	{regexp.MustCompile(`^(cp936|gb2312|euc-?cn)$`), "gbk"},
	{regexp.MustCompile(`^(cp949|euckr)$`), "euc-kr"},
	{regexp.MustCompile(`^eucjp$`), "euc-jp"},
	{regexp.MustCompile(`^cp950$`), "big5"},
	{regexp.MustCompile(`^mac-?roman$`), "macintosh"},
}

// DeclaredEncoding returns what a Python file's coding comment names. It is nil for UTF-8, and for any other file.
func DeclaredEncoding(path string, data []byte) (encoding.Encoding, error) {
	if languageOfFile(path, data) != Python {
		return nil, nil
	}
	match := codingComment.FindSubmatch(data)
	if match == nil {
		return nil, nil
	}
	name := strings.ReplaceAll(strings.ToLower(string(match[1])), "_", "-")
	for _, codec := range pythonCodecs {
		name = codec.name.ReplaceAllString(name, codec.iana)
	}
	if name == "utf-8" {
		return nil, nil
	}
	// An encoding such as UTF-7 can hide code in what reads as a comment.
	declared, _ := ianaindex.IANA.Encoding(name)
	if declared == nil || !keepsASCII(declared) {
		return nil, fmt.Errorf("its coding comment names %s, which can't be read: save it as UTF-8", match[1])
	}
	return declared, nil
}

func keepsASCII(e encoding.Encoding) bool {
	const probe = "# ~{ \x1b$B\n"
	text, err := e.NewDecoder().String(probe)
	return err == nil && text == probe
}

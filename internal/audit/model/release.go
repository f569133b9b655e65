package model

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Release is rows that hold for some versions of a package.
type Release struct {
	Package string
	// From is the first version, and Until the first that is no longer meant. Either may be "".
	From, Until string
	Rows
}

// version is a major, a minor and a patch number.
type version [3]int

func (v version) less(other version) bool { return slices.Compare(v[:], other[:]) < 0 }

// parseVersion also gives how many of the numbers are spelled out.
func parseVersion(text string) (v version, count int) {
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.Atoi(part)
		if err != nil || count == len(v) {
			break
		}
		v[count] = n
		count++
	}
	return v, count
}

// next gives the first version that differs from v within its first count numbers.
func (v version) next(count int) (next version) {
	copy(next[:count], v[:count])
	next[count-1]++
	return next
}

// comparator matches one bound, as npm, pip and Poetry write it.
var comparator = regexp.MustCompile(`(?:^|[\s,(])([<>]=?|={1,3}|!=|~=|[~^]|)\s*v?(\d[\d.]*)`)

var unbounded = version{math.MaxInt}

// bounds gives the lowest version that a requirement admits, and the lowest above all of them.
func bounds(requirement string) (low, high version) {
	high = unbounded
	if from, _, isSpan := strings.Cut(requirement, " - "); isSpan {
		requirement = ">=" + from
	}
	for _, match := range comparator.FindAllStringSubmatch(requirement, -1) {
		v, count := parseVersion(match[2])
		if count == 0 {
			continue
		}
		from, until := v, unbounded
		switch match[1] {
		case "!=":
			continue
		case "<":
			from, until = version{}, v
		case "<=":
			from, until = version{}, v.next(count)
		case ">", ">=":
		case "^":
			until = v.next(min(1+max(slices.IndexFunc(v[:], func(n int) bool { return n > 0 }), 0), count))
		case "~":
			until = v.next(min(count, 2))
		case "~=":
			until = v.next(max(count-1, 1))
		default:
			until = v.next(count)
		}
		if low.less(from) {
			low = from
		}
		if until.less(high) {
			high = until
		}
	}
	return low, high
}

// Covers reports whether r holds for every version that a manifest's requirement admits. One that
// names no version, such as "latest" or "", admits all.
func (r Release) Covers(requirement string) bool {
	from, _ := parseVersion(r.From)
	until := unbounded
	if r.Until != "" {
		until, _ = parseVersion(r.Until)
	}
	for alternative := range strings.SplitSeq(requirement, "||") {
		if low, high := bounds(alternative); low.less(from) || until.less(high) {
			return false
		}
	}
	return true
}

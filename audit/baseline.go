package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// A fingerprint is DIGEST:N, for the Nth finding of a report with that digest.
// Stored baselines depend on this form, and on what goes into the digest.
func addFingerprints(findings []Finding) {
	seen := map[string]int{}
	for i := range findings {
		key := digest(findings[i])
		seen[key]++
		findings[i].Fingerprint = key + ":" + strconv.Itoa(seen[key])
	}
}

// digest leaves out the position and all white space, which edits elsewhere and formatters change.
func digest(f Finding) string {
	sum := sha256.Sum256([]byte(f.ID + "\x00" + f.File + "\x00" + strings.Join(strings.Fields(f.Snippet), "")))
	return hex.EncodeToString(sum[:16])
}

func storedDigest(f Finding) string {
	if key, _, ok := strings.Cut(f.Fingerprint, ":"); ok {
		return key
	}
	return digest(f)
}

// withoutBaseline returns the findings that baseline does not hold. Each of its
// findings excuses one with the same digest, provided that this has no new flow.
func withoutBaseline(findings []Finding, baseline *Report) []Finding {
	if baseline == nil {
		return findings
	}
	unused := map[string][]Finding{}
	for _, old := range baseline.Findings {
		key := storedDigest(old)
		unused[key] = append(unused[key], old)
	}
	// Among identical lines, the best matches pair off first, so that the one left over is the new one.
	fresh := slices.Clone(findings)
	for _, matches := range []func(old, now Finding) bool{unmoved, sameFlows, coversFlows} {
		fresh = slices.DeleteFunc(fresh, func(now Finding) bool {
			key := storedDigest(now)
			candidates := unused[key]
			i := slices.IndexFunc(candidates, func(old Finding) bool { return matches(old, now) })
			if i >= 0 {
				candidates[i] = candidates[0]
				unused[key] = candidates[1:]
			}
			return i >= 0
		})
	}
	return fresh
}

func unmoved(old, now Finding) bool {
	return old.Line == now.Line && old.Column == now.Column && sameFlows(old, now)
}

func sameFlows(old, now Finding) bool {
	return len(old.Flows) == len(now.Flows) && coversFlows(old, now)
}

func coversFlows(old, now Finding) bool {
	for _, flow := range now.Flows {
		if !slices.ContainsFunc(old.Flows, func(known Flow) bool {
			return known.Kind == flow.Kind && known.Tool == flow.Tool && known.Param == flow.Param
		}) {
			return false
		}
	}
	return true
}

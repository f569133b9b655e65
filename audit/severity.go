package audit

import (
	"fmt"
	"slices"
	"strings"
)

// Severity ranks a finding.
type Severity string

// The severities, lowest first.
const (
	Low      Severity = "LOW"
	Medium   Severity = "MEDIUM"
	High     Severity = "HIGH"
	Critical Severity = "CRITICAL"
)

var severities = []Severity{Low, Medium, High, Critical}

// ParseSeverity reads a severity's name in any letter case.
func ParseSeverity(name string) (Severity, error) {
	severity := Severity(strings.ToUpper(name))
	if severity.rank() < 0 {
		return "", fmt.Errorf("unknown severity %q: use LOW, MEDIUM, HIGH or CRITICAL", name)
	}
	return severity, nil
}

// AtLeast reports whether s is floor or above it.
func (s Severity) AtLeast(floor Severity) bool { return s.rank() >= floor.rank() }

func (s Severity) rank() int { return slices.Index(severities, s) }

func (c *SeverityCounts) add(s Severity) {
	switch s {
	case Low:
		c.Low++
	case Medium:
		c.Medium++
	case High:
		c.High++
	case Critical:
		c.Critical++
	}
}

package rules

import (
	"fmt"
	"slices"
)

// anyTool stands for the tool of a flow whose handler serves several.
const anyTool = ""

// shapeMessages holds each rule's message, which takes the name of the call.
var shapeMessages = func() map[string]string {
	messages := map[string]string{}
	for _, rule := range catalog {
		messages[rule.ID] = rule.message
	}
	return messages
}()

// flowMessage describes a finding by its worst flow.
func flowMessage(worst Flow, all []Flow) string {
	origin := fmt.Sprintf("`%s` of %s `%s`", worst.Param, worst.noun, worst.Tool)
	if worst.Tool == anyTool {
		origin = fmt.Sprintf("`%s` of a %s", worst.Param, worst.noun)
	}
	rule, _ := ByID(worst.rule)
	outcome := rule.outcome
	if outcome == "" {
		outcome = "can become an option" + suffix(" of ", code(worst.injection.Program)) + suffix(", such as ", code(worst.injection.Abuse))
	}
	others := len(slices.CompactFunc(slices.Clone(all), func(a, b Flow) bool { return a.Tool == b.Tool && a.Param == b.Param })) - 1
	switch others {
	case 0:
		return origin + " " + outcome
	case 1:
		return origin + " " + outcome + " (and 1 more input)"
	}
	return fmt.Sprintf("%s %s (and %d more inputs)", origin, outcome, others)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/guard"
)

// call reads all of a call that doesn't depend on its entry.
func (f *runFlags) call(args []string, beforeDash int) (guard.Call, error) {
	if f.policy = cmp.Or(f.policy, os.Getenv("SHELLGUARD_POLICY")); f.policy == "" {
		return guard.Call{}, errors.New("name a policy with --policy or SHELLGUARD_POLICY")
	}
	if len(args) == 0 || beforeDash == 0 {
		return guard.Call{}, errors.New("name a tool of the policy, before any --")
	}
	if beforeDash > 1 || beforeDash < 0 && len(args) > 1 {
		return guard.Call{}, errors.New("put -- between the tool's name and its arguments, or give a template's parameters as --param NAME=VALUE")
	}
	call := guard.Call{ToolName: args[0], Timeout: f.timeout, Env: map[string]string{}}
	if beforeDash > 0 {
		call.Args = args[1:]
	}
	if f.cwd != "" {
		// As typed in a shell, it is relative to the working directory even where that is outside the roots.
		var err error
		if call.Cwd, err = absoluteAsTyped(f.cwd); err != nil {
			return guard.Call{}, err
		}
	}
	for _, pair := range f.env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return guard.Call{}, fmt.Errorf("--env takes K=V, not %q", pair)
		}
		call.Env[name] = value
	}
	return call, nil
}

// addInput gives a call its parameters and its standard input.
func (f *runFlags) addInput(call *guard.Call, entry guard.Entry, stdin io.Reader) (err error) {
	switch {
	case f.paramsJSON != "" && len(f.params) > 0:
		return errors.New("give --param or --params, not both")
	case f.paramsJSON == "-":
		call.Params, err = decodeParams(stdin)
		return err
	case f.paramsJSON != "":
		call.Params, err = decodeParams(strings.NewReader(f.paramsJSON))
	case len(f.params) > 0:
		call.Params, err = typedParams(f.params, entry)
	}
	if entry.Stdin {
		call.Stdin = stdin
	}
	return err
}

func decodeParams(from io.Reader) (params map[string]any, err error) {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	if decoder.Decode(&params) != nil || params == nil || decoder.More() {
		return nil, errors.New(`--params takes one JSON object, such as {"ref": "main"}`)
	}
	return params, nil
}

// typedParams leaves a value that isn't of its parameter's type as text, for the guard to explain.
func typedParams(pairs []string, entry guard.Entry) (map[string]any, error) {
	params := map[string]any{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--param takes NAME=VALUE, not %q", pair)
		}
		param, value := entry.Params[name], any(text)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && param.Type == guard.Integer {
			value = n
		}
		if truth, err := strconv.ParseBool(text); err == nil && param.Type == guard.Boolean {
			value = truth
		}
		if items, _ := params[name].([]any); param.List {
			items = append(items, value)
			value = items
		} else if params[name] != nil {
			return nil, fmt.Errorf("--param %q is given twice, and is no list", name)
		}
		params[name] = value
	}
	return params, nil
}

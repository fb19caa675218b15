package template

import (
	"slices"
	"strings"
)

// Masked is how CloudFormation reports the value of a NoEcho parameter.
const Masked = "****"

// Secret is a value made from a NoEcho parameter or a dynamic reference. It prints as a
// symbol, and only Reveal gives the value.
type Secret struct {
	shown Unknown
	value any // holds no Secret
}

// Symbol is what stands for the value.
func (s Secret) Symbol() string { return string(s.shown) }

func (s Secret) String() string { return s.Symbol() }

func conceal(shown Unknown, value any) any {
	if value == nil {
		return nil
	}
	return Secret{shown, Reveal(value)}
}

// HoldsSecret reports whether a value has a Secret at any depth.
func HoldsSecret(value any) bool { return holds[Secret](value) }

// Reveal copies a value with its secrets in the clear. The copy is not for print.
func Reveal[T any](value T) T { return ReplaceSecrets(value, func(s Secret) any { return s.value }) }

// ReplaceSecrets copies a value with something else for each secret. One that has none is not copied.
func ReplaceSecrets[T any](value T, by func(Secret) any) T {
	if !HoldsSecret(value) {
		return value
	}
	replaced, _ := replaceSecrets(value, by).(T)
	return replaced
}

func replaceSecrets(value any, by func(Secret) any) any {
	switch v := value.(type) {
	case Secret:
		return by(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = replaceSecrets(item, by)
		}
		return list
	case map[string]any:
		m := make(map[string]any, len(v))
		for key, item := range v {
			m[key] = replaceSecrets(item, by)
		}
		return m
	}
	return value
}

// derive applies a function so that its result keeps the marks of its arguments. What is
// shown comes from a run that never saw a secret.
func derive(function func([]any) any, arguments ...any) any {
	if !HoldsSecret(arguments) {
		return function(arguments)
	}
	shown := function(ReplaceSecrets(arguments, func(s Secret) any { return s.shown }))
	if Known(shown) {
		return shown // it takes nothing from a secret
	}
	return conceal(Unknown(Text(shown)), function(Reveal(arguments)))
}

const dynamicReference = "{{resolve:"

// text is a string if all its parts are known and it holds no dynamic reference.
func text(s string, known bool) any {
	switch {
	case strings.Contains(s, dynamicReference):
		symbol := Symbol(strings.ReplaceAll(s, "{{", ""))
		return conceal(symbol, symbol)
	case !known:
		return Unknown(s)
	}
	return s
}

// exposure is what a resource's attributes could give away.
type exposure struct{ byName, byOthers bool }

// exposes reports whether an attribute may repeat a secret of the resource's properties.
// Any may, except where we know that it tells no more than the resource's name.
func (r *Resource) exposes(attribute string) bool {
	e, done := r.Stack.exposures[r]
	if !done {
		r.Stack.exposures[r] = e // a cycle leads back here
		properties := r.Properties()
		e = exposure{namedBySecret(properties), HoldsSecret(properties)}
		r.Stack.exposures[r] = e
	}
	isNamed := r.Type == "AWS::IAM::Role" || r.Type == "AWS::Lambda::Function" || strings.Contains(r.Type, "EKS")
	if isNamed && slices.Contains([]string{"", "Name", "Arn"}, attribute) {
		return e.byName
	}
	return e.byOthers
}

// HasSecretName reports whether a secret goes into the name that the resource declares.
func (r *Resource) HasSecretName() bool { return namedBySecret(r.Properties()) }

func namedBySecret(properties any) bool {
	m, ok := properties.(map[string]any)
	for key, value := range m {
		key = strings.ToLower(key)
		isName := strings.HasSuffix(key, "name") || key == "path"
		if isName && HoldsSecret(value) || key == "config" && namedBySecret(value) {
			return true
		}
	}
	return !ok && HoldsSecret(properties)
}

// Package fault marks the errors that are not plain failures, since each has its own exit code and status.
package fault

import (
	"errors"
	"fmt"
)

type (
	usage   struct{ error }
	refusal struct{ error }
)

func (u usage) Unwrap() error   { return u.error }
func (r refusal) Unwrap() error { return r.error }

// Usage returns an error for a command that asks for something wrong.
func Usage(format string, args ...any) error { return usage{error: fmt.Errorf(format, args...)} }

// Refused returns an error for a run that a guard stopped.
func Refused(format string, args ...any) error { return refusal{error: fmt.Errorf(format, args...)} }

// IsUsage reports whether err came from Usage.
func IsUsage(err error) bool { return errors.As(err, new(usage)) }

// IsRefused reports whether err came from Refused.
func IsRefused(err error) bool { return errors.As(err, new(refusal)) }

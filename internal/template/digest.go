package template

import (
	"crypto/sha256"
	"fmt"
)

// Digest is the SHA-256 of a template's text. A set's and a plain stack's are compared when the stack is imported.
func Digest(body string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(body))) }

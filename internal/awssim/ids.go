package awssim

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// digest derives an id from names, so that equal organizations get equal ids.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// asUUID lays 32 hex digits out as a UUID.
func asUUID(h string) string {
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:32]
}

func uuidOf(parts ...string) string { return asUUID(digest(parts...)) }

package redact

import (
	"slices"
	"strings"
)

// secretEndings end a word, or two words run together, that names a secret:
// PGPASSWORD, client_secret, ApiKey.
var secretEndings = strings.Fields(`
	password passwords passwd passphrase pwd secret secrets token credential credentials authorization
	apikey apikeys privatekey secretkey accesskey authkey sharedkey signingkey licensekey accountkey
	masterkey sshkey clientkey routingkey integrationkey appkey hostkey streamkey activationkey requirepass
	connectionstring connstr databaseurl dburl webhookurl`)

// secretWords name a secret only as the last word, and whole: DB_PASS, not Bypass or AuthMode.
var secretWords = setOf("pass auth cookie dsn psk")

// describingWords, later in a name, make it a fact about a secret: SecretArn, PasswordLength.
var describingWords = setOf(`
	arn arns id ids name names type types length age policy policies prevention validity units ttl
	expiry expiration expires time timeout days seconds count limit version stage enabled required
	rotation manager provider providers source sources endpoint file path location ref role mode method
	config configuration settings options scopes strategy selection algorithm format status revocation
	exception error reset owner parameters specification recovery`)

// innocentEndings end like a secret's name but are none.
var innocentEndings = strings.Fields(`
	nexttoken clienttoken requesttoken idempotencytoken continuationtoken paginationtoken servicetoken
	expiredtoken invalidtoken kmsmasterkey`)

// stems is a quick test: every secret's name holds one of them.
var stems = strings.Fields("pass pwd secret token credential auth key conn url cookie dsn psk")

func mentionsSecret(lower string) bool { return containsAny(lower, stems) }

// secretName reports whether a property, variable, tag or header so named holds a secret.
func secretName(name string) bool {
	// In a condition key, what stands before the colon is a service or an issuer.
	words := splitWords(name[strings.LastIndexByte(name, ':')+1:])
	if len(words) == 0 || endsWithAny(strings.Join(words, ""), innocentEndings) {
		return false
	}
	if secretWords[words[len(words)-1]] {
		return true
	}
	for i, word := range slices.Backward(words) {
		if describingWords[word] {
			return false
		}
		if i > 0 {
			word = words[i-1] + word
		}
		if endsWithAny(word, secretEndings) {
			return true
		}
	}
	return false
}

// splitWords splits camelCase, snake_case and their like into lower-case words.
func splitWords(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && (isUpper(name[i]) || isLower(name[i]))
		if letter && (i == 0 || !isUpper(name[i]) || !isLower(name[i-1])) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !letter {
			start++
		}
	}
	return words
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func endsWithAny(s string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(s, ending) })
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

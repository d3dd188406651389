package template

import "sync"

// cacheBytes bounds the text in a Cache. Parsed, it takes some twenty times as much.
const cacheBytes = 2 * maxBytes

// A Cache parses each text once, for as long as it has room. The zero value is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	bytes   int
	entries map[string]func() (*Template, error)
}

// Parse is the package's Parse.
func (c *Cache) Parse(body string) (*Template, error) {
	c.mu.Lock()
	parse := c.entries[body]
	if parse == nil {
		if c.bytes += len(body); c.bytes > cacheBytes || c.entries == nil {
			c.bytes, c.entries = len(body), map[string]func() (*Template, error){}
		}
		parse = sync.OnceValues(func() (*Template, error) { return Parse(body) })
		c.entries[body] = parse
	}
	c.mu.Unlock()
	return parse()
}

package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// decode reads JSON as JSON, since YAML parsers refuse some of it (tabs, \/, surrogate pairs).
func decode(body string) (*value, error) {
	if !strings.HasPrefix(strings.TrimSpace(body), "{") {
		return decodeYAML(body)
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(body), new(json.RawMessage)); !errors.As(err, &syntax) {
		dec := json.NewDecoder(strings.NewReader(body))
		dec.UseNumber()
		var doc any
		if dec.Decode(&doc) != nil {
			return nil, errors.New("it is not valid JSON")
		}
		return fromJSON(doc, 0)
	}
	if strings.Contains(syntax.Error(), "exceeded max depth") {
		return nil, errTooDeep
	}
	// YAML's flow style starts with a brace too.
	if v, err := decodeYAML(body); !errors.Is(err, errNotYAML) {
		return v, err
	}
	return nil, fmt.Errorf("it is not valid JSON (line %d)", 1+strings.Count(body[:min(int(syntax.Offset), len(body))], "\n"))
}

func fromJSON(doc any, depth int) (v *value, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch doc := doc.(type) {
	case string:
		return textValue(doc), nil
	case json.Number:
		return textValue(doc.String()), nil
	case bool:
		return textValue(strconv.FormatBool(doc)), nil
	case []any:
		items := make([]*value, len(doc))
		for i, item := range doc {
			if items[i], err = fromJSON(item, depth+1); err != nil {
				return nil, err
			}
		}
		return &value{kind: list, items: items}, nil
	case map[string]any:
		members := make(map[string]*value, len(doc))
		for key, member := range doc {
			if members[key], err = fromJSON(member, depth+1); err != nil {
				return nil, err
			}
		}
		return newMapping(members), nil
	}
	return &value{kind: null}, nil
}

package document

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var thousandsPattern = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+([^\d,].*)?$`)

// rejoinThousands returns the content of y with {a: 10,000/h} and [10,000/h] mended, which YAML
// splits at the comma. A list of bare numbers, such as [429,500], is left as it is.
func rejoinThousands(y *yaml.Node) []*yaml.Node {
	if y.Style&yaml.FlowStyle == 0 {
		return y.Content
	}
	var content []*yaml.Node
	for rest := y.Content; len(rest) > 0; {
		node, taken := rest[0], 1
		if y.Kind == yaml.SequenceNode || len(content)%2 == 1 {
			node, taken = joinGroups(rest, y.Kind == yaml.MappingNode)
		}
		content = append(content, node)
		rest = rest[taken:]
	}
	return content
}

// joinGroups returns the longest figure that begins with nodes[0], and how many nodes it takes.
// In a map, each further group has become a key with no value.
func joinGroups(nodes []*yaml.Node, inMap bool) (*yaml.Node, int) {
	const mostGroups = 4
	stride := 1
	if inMap {
		stride = 2
	}
	head := nodes[0]
	best, taken := head, 1
	text := head.Value
	for i := 1; i < len(nodes) && i < mostGroups*stride; i += stride {
		next := nodes[i]
		arePlain := head.Style == 0 && next.Style == 0
		adjacent := next.Line == head.Line && next.Column == head.Column+len(text)+1
		if !arePlain || !adjacent || inMap && nodes[i+1].Tag != "!!null" {
			break
		}
		text += "," + next.Value
		hasUnit := strings.Trim(next.Value, "0123456789.") != ""
		if thousandsPattern.MatchString(text) && (inMap || hasUnit) {
			best = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: head.Line, Column: head.Column}
			taken = i + stride
		}
	}
	return best, taken
}

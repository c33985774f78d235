package plans

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tensile/internal/words"
	"tensile/plans/document"
)

//go:embed presets.yaml
var presetsYAML []byte

// A Preset is a real client: how it behaves, and what its users can change without changing it.
type Preset struct {
	Name   string         `yaml:"name"`
	About  string         `yaml:"about"`
	Knobs  Knobs          `yaml:"knobs"`
	Client *document.Node `yaml:"client"`
}

// Knobs are a client's own names for settings, or empty where it has none. In each, {n} is the
// number, {n-1} is one less, {s} is seconds, and {s/3} a third of them.
type Knobs struct {
	Workers  string `yaml:"workers"`
	Pace     string `yaml:"pace"`
	Poll     string `yaml:"poll"`
	Batch    string `yaml:"batch"`
	Attempts string `yaml:"attempts"`
	Patience string `yaml:"patience"` // advice for a client that gives up too soon
	Hosted   bool   `yaml:"hosted"`   // it runs inside Fabric, where no proxy can stand in front of it
}

// Spell fills in a knob with a number or a time.
func Spell(knob string, n int, d time.Duration) string {
	// A wait is rounded up, since a shorter one might not get through.
	seconds := func(d time.Duration) string { return strconv.FormatFloat(math.Ceil(float64(d)/1e7)/100, 'f', -1, 64) }
	return strings.NewReplacer(
		"{n}", strconv.Itoa(n),
		"{n-1}", strconv.Itoa(n-1),
		"{s}", seconds(d),
		"{s/3}", seconds(d/3),
	).Replace(knob)
}

// Presets lists the built-in clients.
func Presets() []Preset { return presets() }

var presets = sync.OnceValue(func() (all []Preset) {
	root, err := document.Parse("presets.yaml", presetsYAML)
	if err == nil {
		err = root.Decode(&all)
	}
	if err != nil {
		panic(err)
	}
	return all
})

// DefaultPreset follows Microsoft's advice, and is what the other presets start from.
const DefaultPreset = "default"

func findPreset(name string) (Preset, error) {
	var names []string
	for _, preset := range Presets() {
		if strings.EqualFold(preset.Name, name) {
			return preset, nil
		}
		names = append(names, preset.Name)
	}
	return Preset{}, fmt.Errorf("unknown client %q; %s", name, words.Suggest(name, names))
}

// NewClient returns a built-in client by name. It panics if there is none.
func NewClient(preset string) *Client {
	var c Client
	if err := document.String(preset).Decode(&c); err != nil {
		panic(err)
	}
	return &c
}

// Knobs returns the knobs of c's preset.
func (c *Client) Knobs() Knobs {
	preset, _ := findPreset(c.Preset) // it was found when c was read
	return preset.Knobs
}

// Before starts c from the preset that n names.
func (c *Client) Before(n *document.Node) error {
	name := n
	if n.Kind == document.Map {
		name = cmp.Or(n.Get("preset"), document.String(DefaultPreset))
	}
	if err := name.Decode(&c.Preset); err != nil || c.Preset == noPreset {
		return err
	}
	preset, err := findPreset(c.Preset)
	if err != nil {
		return name.Place.Errorf("%v", err)
	}
	return preset.Client.Decode(c)
}

// noPreset is what a client starts from if it spells out everything.
const noPreset = "blank"

// After lets what n sets win over the finer settings of the preset.
func (c *Client) After(n *document.Node) {
	if n.Kind == document.Map && n.Get("preset") == nil {
		c.Preset = DefaultPreset
	}
	c.Preset = strings.ToLower(c.Preset)
	if n.Get("retry") == nil {
		c.Retry = slices.Clone(c.Retry)
		for i := range c.Retry {
			rule := &c.Retry[i]
			clearIf(n.Get("attempts") != nil, &rule.Attempts)
			clearIf(n.Get("backoff") != nil, &rule.Backoff)
			clearIf(n.Get("retry_after") != nil, &rule.RetryAfter)
		}
	}
	for key, poll := range map[string]*Poll{"job_poll": &c.JobPoll, "scan_poll": &c.ScanPoll} {
		if n.Get("poll") != nil && n.Get(key) == nil {
			*poll = c.Poll
		}
	}
}

func clearIf[T any](condition bool, value *T) {
	if condition {
		*value = *new(T)
	}
}

// Verbatim writes c as it was given, not with all that its preset fills in.
func (c Client) Verbatim() *document.Node { return c.Node }

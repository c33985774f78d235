package plans

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tensile/internal/words"
	"tensile/plans/document"
)

// A Check is what must hold at one path of the response that ends a logical call.
type Check struct {
	Path  string
	Tests []Test // all must pass
}

// A Test is one demand on a value.
type Test struct {
	Kind    TestKind
	Want    *Template      // of any kind but Matches and Not
	Pattern *regexp.Regexp // of Matches
	Negated []Test         // of Not, which passes unless all of these do
}

// A TestKind is the key under which a plan writes a test.
type TestKind string

// The kinds of test.
const (
	Equals   TestKind = "equals"
	AtLeast  TestKind = "at_least"
	AtMost   TestKind = "at_most"
	Contains TestKind = "contains"
	Matches  TestKind = "matches"
	Exists   TestKind = "exists"
	Not      TestKind = "not"
)

var testKinds = []string{
	string(Equals), string(AtLeast), string(AtMost), string(Contains), string(Matches), string(Exists), string(Not),
}

// compileChecks returns a step's checks in the order of their paths. No error quotes a wanted value, which
// may be a secret.
func (s *Step) compileChecks(bound []string) ([]Check, error) {
	if s.Check != nil && s.Call == nil {
		return nil, s.Node.At("check").Errorf("work has no response to check; remove check")
	}
	var checks []Check
	for _, path := range slices.Sorted(maps.Keys(s.Check)) {
		wanted := s.Check[path]
		if path == "" || strings.HasPrefix(path, "$.") || strings.Contains(path, "${") {
			return nil, wanted.Place.Errorf(
				"check: %s is not a path; write keys and indexes with dots between them, as in value.0.id",
				words.Quote(path))
		}
		if err := checkReferences(wanted, bound); err != nil {
			return nil, err
		}
		tests, err := compileTests(wanted)
		if err != nil {
			return nil, err
		}
		checks = append(checks, Check{Path: path, Tests: tests})
	}
	return checks, nil
}

// compileTests reads a map as tests, and anything else as the value that is wanted.
func compileTests(n *document.Node) ([]Test, error) {
	if n.Kind != document.Map {
		return []Test{{Kind: Equals, Want: NewTemplate(n)}}, nil
	}
	if len(n.Fields) == 0 {
		return nil, n.Place.Errorf("check: this tests nothing; give a value, or %s", words.List(testKinds, "or"))
	}
	var tests []Test
	for _, f := range n.Fields {
		test, err := compileTest(f)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return tests, nil
}

func compileTest(f document.Field) (test Test, err error) {
	test.Kind = TestKind(strings.ToLower(f.Key))
	switch test.Kind {
	case Not:
		test.Negated, err = compileTests(f.Value)
	case Matches:
		test.Pattern, err = compilePattern(f)
	case AtLeast, AtMost:
		test.Want, err = compileBound(f)
	case Exists:
		test.Want, err = compileExists(f)
	case Equals, Contains:
		test.Want = NewTemplate(f.Value)
	default:
		err = f.Place.Errorf("check: unknown test %q; %s", f.Key, words.Suggest(f.Key, testKinds))
	}
	return test, err
}

func compilePattern(f document.Field) (*regexp.Regexp, error) {
	if f.Value.Kind != document.Scalar || NewTemplate(f.Value).gaps != nil {
		return nil, f.Place.Errorf(
			"check: matches takes a pattern that is known before the run; for a value of the run, use contains")
	}
	pattern, err := regexp.Compile(Join(document.Split(f.Value.Text), nil))
	if err != nil && !f.Value.IsWithheld() {
		return nil, f.Place.Errorf(`check: matches needs a regular expression, such as '^\d+$'`)
	}
	return pattern, nil
}

func compileBound(f document.Field) (*Template, error) {
	want := NewTemplate(f.Value)
	if f.Value.Kind == document.Scalar && (want.gaps != nil || f.Value.IsWithheld()) {
		return want, nil
	}
	if _, err := strconv.ParseFloat(f.Value.Text, 64); err != nil {
		return nil, f.Place.Errorf("check: %s needs a number, such as 1200 or -2.5", f.Key)
	}
	return want, nil
}

func compileExists(f document.Field) (*Template, error) {
	var wanted bool
	if f.Value.Decode(&wanted) != nil && !f.Value.IsWithheld() {
		return nil, f.Place.Errorf("check: exists needs true or false")
	}
	return NewTemplate(document.Encode(wanted)), nil
}

package trace_test

import (
	"regexp"
	"testing"

	"tensile/trace"
)

func TestQueryValuesAreHidden(t *testing.T) {
	const url = "https://h/p?$top=5&beta=true&sig=SECRET&SECRET&SECRET==&$skip=SECRET&continuationToken='SECRET'"
	want := regexp.MustCompile(`^https://h/p\?\$top=5&beta=true&sig=H&H&H&\$skip=H&continuationToken=H$`)
	got := trace.Redact(url)
	if !want.MatchString(regexp.MustCompile(`hidden-[a-z\d]+`).ReplaceAllString(got, "H")) {
		t.Errorf("got %s", got)
	}
	if trace.Redact(url) != got || trace.Redact("/p?a=1") == trace.Redact("/p?a=2") {
		t.Error("a reader could not tell a retry from another request")
	}
}

package guid_test

import (
	"testing"
	"uuid"

	"tensile/internal/guid"
)

// The ids are those of Python's uuid.uuid5.
func TestNamedIDIsVersion5(t *testing.T) {
	if got := guid.Named(guid.URLSpace, "contoso").String(); got != "b807a900-75a2-541a-b42d-40173e8dd30e" {
		t.Errorf("in the URL namespace: got %s", got)
	}
	if got := guid.Named(uuid.Nil(), "alice").String(); got != "ec61d669-fc85-586b-a097-822a49b51e7e" {
		t.Errorf("in the nil namespace: got %s", got)
	}
}

package simulator

import (
	"io"
	"net/http"
	"time"

	"tensile/internal/outline"
	"tensile/simulator/tenant"
)

// MaxBody bounds a request's body.
const MaxBody = 256 << 20

// readBody takes in the request's body, in bounded memory.
func (x *exchange) readBody() *tenant.Fault {
	if x.r.ContentLength == 0 {
		return nil
	}
	tooLarge := &tenant.Fault{
		Status:  http.StatusRequestEntityTooLarge,
		Code:    "RequestTooLarge",
		Message: "The request body is larger than 256 MiB.",
	}
	if x.r.ContentLength > MaxBody {
		return tooLarge
	}
	const patience = 2 * time.Minute
	control := http.NewResponseController(x.w)
	_ = control.SetReadDeadline(time.Now().Add(patience)) // a recorder in a test has no deadlines
	// Two levels have the fields that the tenant needs, and none of an item's definition.
	o := outline.Outline{Depth: 2}
	n, err := io.Copy(&o, http.MaxBytesReader(x.w, x.r.Body, MaxBody))
	x.request = o.Text
	x.received = n
	if err != nil && n >= MaxBody {
		return tooLarge
	}
	if err != nil {
		return tenant.Invalid("The request body could not be read.")
	}
	_ = control.SetReadDeadline(time.Time{})
	return nil
}

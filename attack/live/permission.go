package live

import (
	"slices"
	"time"

	"tensile/attack"
	"tensile/fabric"
	"tensile/internal/input"
	"tensile/plans"
)

// A Permission is something that a run may do only if the user says so.
type Permission string

// The permissions.
const (
	Write     Permission = "write"
	Compute   Permission = "compute"
	Admin     Permission = "admin"
	SignInURL Permission = "sign-in" // send real tokens to a target other than Fabric
	Lasting   Permission = "lasting" // end well though it leaves what it said that it cannot delete
)

// Choices lists the permissions.
func (Permission) Choices() []string {
	return []string{string(Write), string(Compute), string(Admin), string(SignInURL), string(Lasting)}
}

// Bounds are what a run may do, and how much of it.
type Bounds struct {
	Allow        []Permission
	MaxCalls     int
	MaxDuration  time.Duration
	MaxCUSeconds float64
}

// Allows reports whether the user has given a permission.
func (b *Bounds) Allows(p Permission) bool { return slices.Contains(b.Allow, p) }

// reachOf judges a request of an action. isOwn is false for a poll or a result, of which the step
// states nothing.
func reachOf(a *plans.Action, r *attack.Request, isOwn bool) fabric.Reach {
	if !isOwn {
		return fabric.ReachOf(r.Method, r.Target, r.Body, "")
	}
	reach := fabric.ReachOf(r.Method, r.Target, r.Body, a.Stated)
	reach.Computes = reach.Computes || a.Assumed.Loads()
	return reach
}

func permissionsFor(reach fabric.Reach) []Permission {
	var all []Permission
	if reach.Writes {
		all = append(all, Write)
	}
	if reach.Computes {
		all = append(all, Compute)
	}
	if reach.Admin {
		all = append(all, Admin)
	}
	return all
}

var deeds = map[Permission]string{
	Write:   "changes the tenant",
	Compute: "uses compute",
	Admin:   "acts as a tenant administrator",
}

// permit reports the first thing that a request of an action would do and may not.
func (b *Bounds) permit(a *plans.Action, r *attack.Request, isOwn bool) error {
	reach := reachOf(a, r, isOwn)
	for _, p := range permissionsFor(reach) {
		at, name := a.Step.Node.At("call"), a.Op.Name
		if op := fabric.Builtin().Route(r.Method, r.Target); op != nil {
			name = op.Name
		}
		deed, otherwise := deeds[p], ""
		if p == Compute && reach.MayNotCompute && !a.Assumed.Loads() {
			deed, otherwise = "may use compute, now or later", ", or effect: write if it uses none"
		}
		switch {
		case !b.Allows(p) && otherwise != "":
			return at.Errorf("%s %s; pass --allow compute, or give the step effect: write if it uses none", name, deed)
		case !b.Allows(p):
			return at.Errorf("%s %s, and a live run only reads unless told otherwise; pass --allow %s", name, deed, p)
		case p == Compute && b.MaxCUSeconds == 0:
			return input.Errorf("--allow compute needs a bound; pass --max-cu-seconds")
		case p == Compute && !a.Assumed.Loads():
			return at.Errorf("%s %s, and --max-cu-seconds can bound it only by its cost; give the step cu_seconds%s", name, deed, otherwise)
		}
	}
	return nil
}

// An Outlook is what a program will do to a tenant, as far as its plan shows.
type Outlook struct {
	Needs   []Permission
	Lasting []string // the operations that may create something which tensile cannot delete

	previews []preview
}

type preview struct {
	action  *plans.Action
	request attack.Request
}

// Foresee judges the first request of each step. The Guard judges every request again as it leaves.
func Foresee(program *plans.Program) (*Outlook, error) {
	requests, err := attack.Preview(program)
	if err != nil {
		return nil, err
	}
	o := new(Outlook)
	for action, r := range requests {
		o.previews = append(o.previews, preview{action, r})
		o.Needs = append(o.Needs, permissionsFor(reachOf(action, &r, true))...)
		creates, lasts := mayCreate(fabric.Builtin().Route(r.Method, r.Target), &r, action.Stated)
		if creates && lasts && !action.Op.IsWork() && !slices.Contains(o.Lasting, action.Op.Name) {
			o.Lasting = append(o.Lasting, action.Op.Name)
		}
	}
	slices.Sort(o.Needs)
	o.Needs = slices.Compact(o.Needs)
	return o, nil
}

// Check reports the first thing that the program would do and may not.
func (o *Outlook) Check(b *Bounds) error {
	for _, p := range o.previews {
		if err := b.permit(p.action, &p.request, true); err != nil {
			return err
		}
	}
	return nil
}

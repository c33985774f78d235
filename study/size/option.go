package size

import (
	"cmp"
	"slices"

	"tensile/analysis"
	"tensile/model"
	"tensile/model/capacity"
)

// An Option is one way to run the load. It is a service, and all of its figures come from replaying that.
type Option struct {
	Kind       OptionKind  `json:"kind"`
	Cost       float64     `json:"monthly_cost"`
	Reserved   int         `json:"reserved_cu"`
	Capacities []Placement `json:"capacities"`
	Bill       Bill        `json:"bill"`
	// Holds says that nothing is throttled, refused or paused while it runs. Only a given service may lack it.
	Holds bool `json:"holds"`
	// Viewing says that report viewers need no licence.
	Viewing bool    `json:"free_viewing"`
	OneOff  *OneOff `json:"one_off,omitempty"`
	// Outgrown is given for the cheapest option, unless that is the recommended SKU.
	Outgrown *Outgrown `json:"outgrown,omitempty"`
	Moves    []Moved   `json:"moves,omitempty"`

	Text      string   `json:"text"`
	Drawbacks []string `json:"drawbacks,omitempty"` // what it costs besides money
	File      string   `json:"service,omitempty"`   // in the run folder
	Commands  string   `json:"commands,omitempty"`  // likewise

	service model.Service
	plain   *Option // the like of it on fixed SKUs, if it has schedules besides
}

// Moved is a job that starts later.
type Moved struct {
	Item      string           `json:"item"`
	Workspace string           `json:"workspace,omitempty"`
	Later     analysis.Seconds `json:"later_seconds"`
}

func (o Option) isFixedButForOneOffs() bool {
	return o.OneOff != nil && len(o.OneOff.usual.levels) == 1
}

// An OptionKind is a way to run a load.
type OptionKind string

// The kinds of option.
const (
	Fixed     OptionKind = "fixed"
	Scheduled OptionKind = "schedule"
	Split     OptionKind = "split"
	Overage   OptionKind = "overage"
	OnDemand  OptionKind = "on-demand"
	Move      OptionKind = "move"
)

// A Placement is one capacity of an option.
type Placement struct {
	Name       string   `json:"name"`
	Workspaces []string `json:"workspaces,omitempty"` // none means all
	OnDemand   bool     `json:"spark_on_demand,omitempty"`
	// Schedule covers the whole period of the load, and begins at 0.
	Schedule []Setting        `json:"schedule"`
	Repeats  analysis.Seconds `json:"repeats_every_seconds,omitempty"` // 0 if it does not within that period
	analysis.Throttling

	levels  capacity.Levels
	trouble *trouble // nil if it holds
	oneOff  *OneOff  // of this capacity alone
}

// Range returns the least and the most CU at which the capacity runs, or zeros if it never does.
func (p *Placement) Range() (least, most int) {
	for _, setting := range p.Schedule {
		if setting.CU > 0 {
			least = min(cmp.Or(least, setting.CU), setting.CU)
			most = max(most, setting.CU)
		}
	}
	return least, most
}

// Pauses reports whether the capacity is ever paused.
func (p *Placement) Pauses() bool {
	return slices.ContainsFunc(p.Schedule, func(setting Setting) bool { return setting.CU == 0 })
}

// A Setting is the size of a capacity from a time on, which counts from the midnight that begins the load's
// first day.
type Setting struct {
	At analysis.Seconds `json:"at_seconds"`
	CU int              `json:"cu"` // 0 is paused
}

// A Bill is the dollars of one month.
type Bill struct {
	Reservation float64 `json:"reservation,omitempty"`
	PayAsYouGo  float64 `json:"pay_as_you_go,omitempty"` // the CUs above the reservation
	Pauses      float64 `json:"pauses,omitempty"`        // the smoothed work that they bill at once
	Overage     float64 `json:"overage,omitempty"`
	OnDemand    float64 `json:"on_demand,omitempty"`
	Licences    float64 `json:"licences,omitempty"`
}

// settle rounds each part to cents, and returns the sum.
func (b *Bill) settle() (total float64) {
	for _, part := range []*float64{&b.Reservation, &b.PayAsYouGo, &b.Pauses, &b.Overage, &b.OnDemand, &b.Licences} {
		total += *part
		*part = analysis.Round(*part, 2)
	}
	return analysis.Round(total, 2)
}

// A OneOff is the peaks that the load has on some dates only. They are met by hand, not by the schedule.
type OneOff struct {
	Peaks []Peak `json:"peaks"`
	// Cost is that of a month which has these peaks once. The option's own has them recur with the load.
	Cost float64 `json:"monthly_cost_once"`

	usual Placement
}

// A Peak is a stretch in which the capacity must be larger than usual. Its times count as a Setting's do.
type Peak struct {
	From  analysis.Seconds `json:"from_seconds"`
	Until analysis.Seconds `json:"until_seconds"`
	CU    int              `json:"cu"` // the most
}

// pauses reports whether any of the option's capacities does.
func (o *Option) pauses() bool {
	return slices.ContainsFunc(o.Capacities, func(p Placement) bool { return p.Pauses() })
}

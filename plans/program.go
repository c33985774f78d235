package plans

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/internal/words"
	"tensile/model"
	"tensile/plans/document"
)

// The limits of a plan.
const (
	MaxWorkers     = 100_000     // of one flow, and of all flows that say how many they have
	MaxInHand      = 1_000_000   // of one copy of a flow that has arrivals and does not say
	MaxProcesses   = 10_000      // copies of all flows together
	MaxSteps       = 200_000_000 // calls, pages and waits that a plan is expected to play
	MaxOperations  = 1000        // that a plan adds to the catalog
	MaxUnpagedRows = 1_000_000
)

// A Program is a plan that has been checked and made ready to play.
type Program struct {
	*Plan
	Catalog   *fabric.Catalog
	Processes []*Process
	Actions   [][]*Action // of each flow
	Expect    Expect      // the plan's, with that of each named step

	stepNames []string
}

// A Process is one copy of a flow, with every default filled in.
type Process struct {
	*Script
	Copy int // from 1
	Who  fabric.Identity
}

// A Script is what the copies of a flow have in common.
type Script struct {
	Flow     *Flow
	Index    int // of the flow in its plan
	Client   *Client
	Workers  int
	Arrivals *Arrivals     // nil for a closed loop
	For      time.Duration // of a closed loop; 0 if the steps run once
	Later    time.Duration // by which the service moves it
	Users    Ramp          // of a closed loop with stages, whose Workers is their peak
	Actions  []*Action
	Feeds    []*Feed // of which each iteration takes a row
}

// Key is the root of all that the process draws in a run with this seed.
func (p *Process) Key(seed uint64) model.RandKey {
	key := model.RandKey(seed).Child(p.Index).Child(p.Copy)
	if p.Flow.Draw > 1 {
		return key.Child(-p.Flow.Draw) // no iteration has a negative number
	}
	return key
}

// Start is when the process begins in a run with this seed.
func (p *Process) Start(seed uint64) time.Duration {
	first := p.Flow.Start.Draw(p.Key(seed).Stream(model.StartStream)) + p.Later
	return first + time.Duration(p.Copy-1)*p.Flow.Stagger
}

// Calls yields the actions that call an operation, with the index of their flow.
func (p *Program) Calls() iter.Seq2[int, *Action] {
	return func(yield func(int, *Action) bool) {
		for flow, actions := range p.Actions {
			for a := range allActions(actions) {
				if a.Op != nil && !yield(flow, a) {
					return
				}
			}
		}
	}
}

// allActions yields actions, each before those nested in it.
func allActions(actions []*Action) iter.Seq[*Action] {
	return func(yield func(*Action) bool) { walkActions(actions, yield) }
}

func walkActions(actions []*Action, yield func(*Action) bool) bool {
	for _, a := range actions {
		if !yield(a) || !walkActions(a.Body, yield) {
			return false
		}
	}
	return true
}

// Compile checks the plan and makes it ready to play. The program points into p.
func (p *Plan) Compile() (*Program, error) {
	if len(p.Flows) == 0 {
		return nil, p.Node.At("flows").Errorf("the plan has no flows; `tensile plans burst` prints one to start from")
	}
	program := &Program{Plan: p, Catalog: p.Service.Catalog(), Expect: p.Expect}
	var steps float64
	var workers int
	names := map[string]bool{}
	tenant := p.sharedTenant()
	for i := range p.Flows {
		flow := &p.Flows[i]
		script, err := program.compileFlow(flow, i)
		if err != nil {
			return nil, err
		}
		copies := max(flow.Copies, 1)
		steps += float64(copies) * script.expectedSteps()
		workers += copies * max(flow.Workers, int(script.Users.peak()))
		switch at := flow.Node.At(); {
		case names[flow.Name]:
			return nil, at.Errorf("there is already a flow named %s; give each its own name", words.Quote(flow.Name))
		case len(program.Processes)+copies > MaxProcesses:
			return nil, at.Errorf("the flows have more than the limit of %s copies in all; use fewer",
				words.Number(MaxProcesses))
		case workers > MaxWorkers:
			return nil, at.Errorf("the flows have more than the limit of %s workers in all; use fewer",
				words.Number(MaxWorkers))
		case float64(copies*max(flow.Workers, int(script.Users.peak()), 1))*breadth(script.Actions) > MaxInHand:
			return nil, at.Errorf("the workers and the steps that they start together come to more than the limit of %s "+
				"calls at once; use fewer", words.Number(MaxInHand))
		case steps > MaxSteps:
			return nil, at.Errorf("the plan comes to more than the limit of %s calls and waits; scale it down",
				words.Number(MaxSteps))
		case float64(copies-1)*float64(flow.Stagger) > float64(input.Longest):
			return nil, flow.Node.At("stagger").Errorf(
				"the last copy would start after the limit of 366 days; shorten stagger")
		}
		names[flow.Name] = true
		program.Actions = append(program.Actions, script.Actions)
		for n := 1; n <= copies; n++ {
			who, err := p.identity(flow, n, tenant)
			if err != nil {
				return nil, err
			}
			program.Processes = append(program.Processes, &Process{Script: script, Copy: n, Who: who})
		}
	}
	if !slices.ContainsFunc(p.Flows, func(f Flow) bool { return !f.Background }) {
		return nil, p.Flows[0].Node.At("background").Errorf("every flow is background traffic; add one that is not")
	}
	if err := program.labelCalls(); err != nil {
		return nil, err
	}
	return program, program.gatherNames()
}

var defaultClient = sync.OnceValue(func() *Client { return NewClient(DefaultPreset) })

func (p *Program) compileFlow(flow *Flow, index int) (*Script, error) {
	script := &Script{Flow: flow, Index: index, Client: flow.Client, Workers: max(flow.Workers, 1), For: flow.For}
	script.Later = p.Service.Later(p.Name, flow.Name)
	if script.Client == nil {
		script.Client = defaultClient()
	}
	if len(flow.Steps) == 0 {
		return nil, flow.Node.At().Errorf("the flow has no steps; add some, such as steps: [{call: list-workspaces}]")
	}
	if err := script.schedule(); err != nil {
		return nil, err
	}
	bound, err := bindData(flow.Data, nil)
	if err != nil {
		return nil, err
	}
	script.Actions, err = p.compileSteps(flow.Steps, bound)
	if err != nil {
		return nil, err
	}
	script.Feeds, err = loadFeeds(flow.Data, script.Actions)
	return script, err
}

// schedule works out when the steps start: once, over and over, or at arrivals.
func (s *Script) schedule() error {
	flow := s.Flow
	switch {
	case len(flow.Stages) > 0:
		return s.scheduleStages()
	case flow.Arrivals != nil && flow.Every > 0:
		return flow.Node.At("every").Errorf("every and arrivals both say when the steps start; keep one")
	case flow.Arrivals != nil:
		s.Arrivals = new(*flow.Arrivals)
		s.Workers = cmp.Or(flow.Workers, MaxInHand)
	case flow.Every > 0:
		s.Arrivals = &Arrivals{Rate: fabric.Rate{Calls: 1, Per: flow.Every}}
	default:
		return nil
	}
	s.Arrivals.For = cmp.Or(s.Arrivals.For, flow.For)
	s.For = 0
	if s.Arrivals.For == 0 && flow.Background {
		s.Arrivals.For = input.Longest
	}
	if s.Arrivals.For == 0 {
		key := "arrivals"
		if flow.Every > 0 {
			key = "every"
		}
		return flow.Node.At(key).Errorf("%s needs to know how long to go on; add for, such as for: 1h", key)
	}
	return nil
}

// MinPass is the least time that one repeat of a for loop takes, so that time always moves on.
const MinPass = time.Millisecond

// expectedSteps is about how many calls, pages and waits one copy plays if nothing refuses it.
func (s *Script) expectedSteps() float64 {
	steps, busy := expected(s.Actions)
	switch {
	case s.Flow.Background: // it ends with the others
		return steps
	case s.Arrivals != nil:
		return steps * s.Arrivals.mean()
	case s.For > 0:
		passes := cmp.Or(s.Users.area(), float64(s.Workers)*s.For.Seconds()) / max(busy, MinPass.Seconds())
		if s.Flow.Pace.HasRate() {
			passes = min(passes, s.Flow.Pace.Rate().PerSecond()*s.For.Seconds())
		}
		return steps * passes
	}
	return steps
}

// DefaultName names the identity of flows that name none, and the tenant of identities that do not.
const DefaultName = "default"

// sharedTenant is the tenant of identities that name none.
func (p *Plan) sharedTenant() string {
	named := map[string]bool{}
	for _, identity := range p.Identities {
		named[strings.ToLower(identity.Tenant)] = true
	}
	delete(named, "")
	if len(named) == 1 {
		return slices.Collect(maps.Keys(named))[0]
	}
	return DefaultName
}

func (p *Plan) identity(flow *Flow, copyNumber int, tenant string) (fabric.Identity, error) {
	name := DefaultName
	if len(p.Identities) == 1 {
		name = slices.Collect(maps.Keys(p.Identities))[0]
	}
	if flow.Identity != nil {
		vars := document.NewVariables()
		vars.Set("copy", document.String(strconv.Itoa(copyNumber)))
		filled, err := vars.Substitute(flow.Identity)
		if err == nil {
			err = filled.Decode(&name)
		}
		if err != nil {
			return fabric.Identity{}, err
		}
	}
	identity, declared := p.Identities[name]
	if !declared && len(p.Identities) > 0 {
		known := slices.Sorted(maps.Keys(p.Identities))
		return fabric.Identity{}, flow.Node.At("identity").Errorf("the flow's identity %s is not under identities; %s",
			words.Quote(name), words.Suggest(name, known))
	}
	return fabric.Identity{Tenant: cmp.Or(strings.ToLower(identity.Tenant), tenant), Name: name}, nil
}

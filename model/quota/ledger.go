package quota

import (
	"fmt"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tensile/fabric"
)

// Rules returns the rules of a bucket or an operation for an identity.
type Rules func(name string, who fabric.Identity) []Rule

// A Ledger opens accounts, and keeps the meters that the identities of a tenant share.
type Ledger struct {
	rules      Rules
	ofTenant   map[sharedKey]*Meter
	ofResource *simplelru.LRU[sharedKey, *Meter]
	resources  int // that have been given a meter
}

type sharedKey struct {
	tenant, name string
	limit        fabric.Limit
	resource     fabric.ResourceID
}

// MaxResources is how many meters of datasets, workspaces and capacities a ledger keeps. Past that,
// the longest idle is forgotten.
const MaxResources = 100_000

// NewLedger returns a ledger in which nothing has been spent but what the rules say.
func NewLedger(rules Rules) *Ledger {
	ofResource, _ := simplelru.NewLRU[sharedKey, *Meter](MaxResources, nil) // the size is positive
	return &Ledger{rules: rules, ofTenant: map[sharedKey]*Meter{}, ofResource: ofResource}
}

// An Account holds the meters of one identity.
type Account struct {
	who    fabric.Identity
	ledger *Ledger
	stacks []namedStack
	gates  []operationGate
}

type namedStack struct {
	name       string
	stack      Stack
	byResource []Rule // whose meter depends on what is called
}

type operationGate struct {
	op         *fabric.Operation
	gate       *Gate
	byResource []Rule
}

// Open returns a new account. The caller keeps it for as long as the identity matters, so a
// server can forget idle ones.
func (l *Ledger) Open(who fabric.Identity) *Account { return &Account{who: who, ledger: l} }

// Gate returns the meters that every call of op must pass, whatever it is about.
func (a *Account) Gate(op *fabric.Operation) *Gate { return a.find(op).gate }

// CountsByResource reports whether any limit on op is one of a dataset, a workspace or a capacity.
func (a *Account) CountsByResource(op *fabric.Operation) bool { return a.find(op).byResource != nil }

// FixedGate returns all the meters that any call of op must pass, or nil if they depend on its resources.
func (a *Account) FixedGate(op *fabric.Operation) *Gate {
	if known := a.find(op); known.byResource == nil {
		return known.gate
	}
	return nil
}

// GateAt returns the meters that a call of op must pass if it is about the given resources.
func (a *Account) GateAt(op *fabric.Operation, resources fabric.Resources) *Gate {
	known := a.find(op)
	if known.byResource == nil {
		return known.gate
	}
	gate := &Gate{Bucket: known.gate.Bucket, Endpoint: slices.Clone(known.gate.Endpoint)}
	for _, rule := range known.byResource {
		if !rule.Binds(op, resources) {
			continue
		}
		key := sharedKey{tenant: a.who.Tenant, name: rule.Name, limit: rule.Limit, resource: resources.In(rule.Scope)}
		meter, isKept := a.ledger.ofResource.Get(key)
		if !isKept {
			a.ledger.resources++
			meter = NewMeter(rule, fmt.Sprint(rule.Scope, " ", a.ledger.resources))
			a.ledger.ofResource.Add(key, meter)
		}
		gate.Endpoint = append(gate.Endpoint, meter)
	}
	return gate
}

// find returns the gate of an operation, and makes it on first use. An identity uses few operations,
// so a linear search is quicker than a map.
func (a *Account) find(op *fabric.Operation) *operationGate {
	for i := range a.gates {
		if a.gates[i].op == op {
			return &a.gates[i]
		}
	}
	bucket, endpoint := a.stack(string(op.Bucket)), a.stack(op.LimitName())
	gate := &Gate{Bucket: bucket.stack, Endpoint: endpoint.stack}
	a.gates = append(a.gates, operationGate{op, gate, endpoint.byResource})
	return &a.gates[len(a.gates)-1]
}

func (a *Account) stack(name string) namedStack {
	for _, known := range a.stacks {
		if known.name == name {
			return known
		}
	}
	own := namedStack{name: name}
	for _, rule := range a.ledger.rules(name, a.who) {
		if rule.Scope.OfResource() {
			own.byResource = append(own.byResource, rule)
		} else {
			own.stack = append(own.stack, a.meter(rule))
		}
	}
	a.stacks = append(a.stacks, own)
	return own
}

func (a *Account) meter(rule Rule) *Meter {
	if rule.Scope == fabric.PerIdentity {
		return NewMeter(rule, a.who.Name)
	}
	key := sharedKey{tenant: a.who.Tenant, name: rule.Name, limit: rule.Limit}
	if a.ledger.ofTenant[key] == nil {
		a.ledger.ofTenant[key] = NewMeter(rule, a.who.Tenant)
	}
	return a.ledger.ofTenant[key]
}

// Accounts keeps one account for each identity, for callers that know few.
type Accounts struct {
	ledger *Ledger
	open   map[fabric.Identity]*Account
}

// Accounts returns an empty set of accounts in l.
func (l *Ledger) Accounts() Accounts { return Accounts{l, map[fabric.Identity]*Account{}} }

// Of returns the account of an identity.
func (a Accounts) Of(who fabric.Identity) *Account {
	if a.open[who] == nil {
		a.open[who] = a.ledger.Open(who)
	}
	return a.open[who]
}

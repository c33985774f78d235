package model

import (
	"time"

	"tensile/fabric"
)

// An assumption is a step's profile laid over its operation's, with what follows from that for every call.
type assumption struct {
	subject
	Profile
	loads    bool
	latency  sampler[time.Duration]
	ordinary sampler[time.Duration] // the latency of a call that does no work
}

// A subject is what an assumption is about.
type subject struct {
	op   *fabric.Operation
	step *Profile
}

// assumptions keeps those that a model has made lately. They are bounded in number, since the simulator
// may make a profile for each request. A plan has few, so a linear search is quicker than a map.
type assumptions struct {
	service *Service
	kept    []*assumption
	oldest  int // in kept, once that is full
}

const mostAssumptions = 32

// of returns what is assumed of the calls of one operation in one step.
func (all *assumptions) of(about subject) *assumption {
	for _, kept := range all.kept {
		if kept.subject == about {
			return kept
		}
	}
	return all.add(about)
}

func (all *assumptions) add(about subject) *assumption {
	profile := all.service.Profile(about.op, about.step)
	added := &assumption{
		subject:  about,
		Profile:  profile,
		loads:    profile.Loads(),
		latency:  newSampler(profile.Latency),
		ordinary: newSampler(all.service.Profile(about.op, nil).Latency),
	}
	if len(all.kept) < mostAssumptions {
		all.kept = append(all.kept, added)
	} else {
		all.kept[all.oldest] = added
		all.oldest = (all.oldest + 1) % mostAssumptions
	}
	return added
}

package analysis

import (
	"fmt"

	"tensile/internal/words"
)

// The rules that a client should keep when it is throttled.
const (
	WaitsForRetryAfter = "waits_for_retry_after"
	BacksOffOnCapacity = "backs_off_on_capacity"
	BoundsRetries      = "bounds_retries"
	ResumesPaging      = "resumes_paging"
	GetsThrough        = "gets_through"
)

// RuleTitle says what a client does that keeps a rule, as the rest of a sentence that begins "It".
func RuleTitle(rule string) string {
	return map[string]string{
		WaitsForRetryAfter: "waits as long as Retry-After says",
		BacksOffOnCapacity: "backs off when the capacity is overloaded",
		BoundsRetries:      fmt.Sprint("tries a request at most ", mostTries, " times"),
		ResumesPaging:      "resumes a list at the page that failed",
		GetsThrough:        "gets every refused call through",
	}[rule]
}

// mostTries is how often a client may send one request before it counts as having no bound.
const mostTries = 20

// trials are the occasions that a recording gave its client to break a rule.
type trials struct {
	refused     bool // any call
	toldToWait  bool // a request whose refusal had Retry-After was sent again
	overloaded  bool // for enough tries of one request to show whether its waits grow
	pageFailed  bool // a later page of a list
	isShortened bool // the clock ran fast, so the client was asked for shorter waits than Fabric's
}

// A rule is an expectation, and what a recording can show of it.
type rule struct {
	Expectation
	isTested bool
	isHidden bool // keeping it at this speed does not show that the client would keep it in real time
}

// judge holds the client to each rule. One that is broken is so at any speed. But a client that caps its
// waits, or gives up after a time, may keep a rule only because the waits were short.
func (c *ClientBehaviour) judge(t trials) (verdict Expectations) {
	for _, r := range c.rules(t) {
		switch {
		case !r.Met:
		case r.isHidden && t.isShortened:
			r.Expectation = r.Unless("--speed shortened the waits")
		case !r.isTested:
			r.Got = "no occasion to show it"
			r.Untested = true
		}
		verdict = append(verdict, r.Expectation)
	}
	return verdict
}

func (c *ClientBehaviour) rules(t trials) []rule {
	early := c.Saves(EarlyRetries)
	restarted := c.Saves(RestartedList)
	hasRetried := c.MostTries > 1
	return []rule{{
		Name:     WaitsForRetryAfter,
		Wanted:   "no retry before Retry-After",
		Got:      words.Count(early, "early retry"),
		Met:      early == 0,
		isTested: t.toldToWait,
		isHidden: t.toldToWait,
	}, {
		Name:     BacksOffOnCapacity,
		Wanted:   "growing waits between retries",
		Got:      words.Count(c.WithoutPause, "call") + " retried without backing off",
		Met:      c.WithoutPause == 0,
		isTested: t.overloaded,
		isHidden: c.Overloads > 0 && hasRetried && !t.overloaded,
	}, {
		Name:     BoundsRetries,
		Wanted:   fmt.Sprint("at most ", mostTries, " tries"),
		Got:      "up to " + words.Count(c.MostTries, "try"),
		Met:      c.MostTries <= mostTries,
		isTested: t.refused,
		isHidden: t.refused && hasRetried,
	}, {
		Name:     ResumesPaging,
		Wanted:   "no list begun again",
		Got:      words.Count(restarted, "page") + " read again",
		Met:      restarted == 0,
		isTested: t.pageFailed,
	}, {
		Name:     GetsThrough,
		Wanted:   "no refused call given up",
		Got:      words.Count(c.Dropped, "call") + " given up",
		Met:      c.Dropped == 0,
		isTested: t.refused,
		isHidden: t.refused,
	}}
}

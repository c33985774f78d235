package plans

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"tensile/fabric"
	"tensile/internal/input"
	"tensile/model"
	"tensile/plans/document"
)

// A Client is how a program behaves when it is refused, and how it polls.
type Client struct {
	document.Origin
	Preset       string           `yaml:"preset,short"  doc:"The client that this one starts from. The default is default."`
	Attempts     Attempts         `yaml:"attempts"      doc:"The most times that one request is sent, or unlimited."`
	Retry        []Retry          `yaml:"retry"         doc:"What is retried. The first rule that matches applies."`
	Backoff      Schedule         `yaml:"backoff"       doc:"The waits between attempts."`
	RetryAfter   RetryAfterPolicy `yaml:"retry_after"   doc:"How Retry-After combines with the backoff."`
	Margin       time.Duration    `yaml:"margin"        doc:"Added to Retry-After, which is rounded down."`
	ReadsMessage bool             `yaml:"reads_message" doc:"Without Retry-After, the wait is taken from the error message."`
	MaxWait      Bound            `yaml:"max_wait"      doc:"A call that is told to wait longer than this is given up on."`
	GiveUpAfter  Bound            `yaml:"give_up_after" doc:"No new wait begins once a logical call is this old."`
	CutOffAfter  Bound            `yaml:"cut_off_after" doc:"A logical call is ended at this age, even in the middle of a wait."`
	Timeout      Bound            `yaml:"timeout"       doc:"How long one request may take."`
	SleepsLast   bool             `yaml:"sleeps_last"   doc:"The client waits after its last refusal too."`
	Stalls       Stalls           `yaml:"stalls"        doc:"Whether a refusal pauses its own worker or all of them."`
	RenewToken   bool             `yaml:"renew_token"   doc:"Each attempt takes a valid token. Otherwise a logical call keeps the one it began with."`
	Poll         Poll             `yaml:"poll"          doc:"The waits before polls. It sets job_poll and scan_poll too."`
	JobPoll      Poll             `yaml:"job_poll"      doc:"The waits before polls of a job, a refresh, an export, or a Livy session or batch."`
	ScanPoll     Poll             `yaml:"scan_poll"     doc:"The waits before polls of a scan."`
	OneCounter   bool             `yaml:"one_counter"   doc:"Refusals and polls advance the same counter, so each lengthens the other's waits."`
}

// Attempts is a number of tries.
type Attempts int

// Unlimited attempts end only with the client's time limits.
const Unlimited Attempts = math.MaxInt32

// UnmarshalText reads a count or "unlimited".
func (a *Attempts) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "unlimited") {
		*a = Unlimited
		return nil
	}
	n, err := input.Whole(string(text))
	*a = Attempts(min(n, int(Unlimited)))
	if err == nil && n == 0 {
		return errors.New("0 would send nothing; write 1 for no retries, or unlimited")
	}
	return err
}

// A Bound is a time limit. Zero is none.
type Bound time.Duration

// UnmarshalText reads a duration or "none".
func (b *Bound) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "none") {
		text = []byte("0")
	}
	d, err := input.Duration(string(text))
	*b = Bound(d)
	return err
}

// Duration is the limit, or for ever if there is none.
func (b Bound) Duration() time.Duration {
	if b == 0 {
		return input.Forever
	}
	return time.Duration(b)
}

// Stalls is who waits after a refusal.
type Stalls string

// Who can wait after a refusal.
const (
	OneWorker  Stalls = "worker"
	AllWorkers Stalls = "all"
)

// Choices lists who can wait.
func (Stalls) Choices() []string { return []string{string(OneWorker), string(AllWorkers)} }

// RetryAfterPolicy is how a client combines Retry-After with its own schedule.
type RetryAfterPolicy string

// The ways to heed Retry-After.
const (
	Obey   RetryAfterPolicy = "obey"
	Ignore RetryAfterPolicy = "ignore"
	Sooner RetryAfterPolicy = "sooner"
	Later  RetryAfterPolicy = "later"
)

// Choices lists the ways to heed Retry-After.
func (RetryAfterPolicy) Choices() []string {
	return []string{string(Obey), string(Ignore), string(Sooner), string(Later)}
}

// Choose returns the wait, given the client's own and the one asked for, which is 0 if absent.
func (p RetryAfterPolicy) Choose(own, asked time.Duration) time.Duration {
	switch {
	case asked == 0:
		return own
	case p == Obey:
		return asked
	case p == Sooner:
		return min(own, asked)
	case p == Later:
		return max(own, asked)
	}
	return own
}

// A Schedule is a series of waits.
type Schedule struct {
	First  []time.Duration `yaml:"first,short" doc:"The first wait, or a list of the first few."`
	Factor float64         `yaml:"factor"      doc:"Each later wait is this many times the one before." min:"1" max:"100"`
	Max    Bound           `yaml:"max"         doc:"The longest wait."`
	Jitter model.Share     `yaml:"jitter"      doc:"Each wait varies at random by up to this share, either way." max:"1"`
}

// Wait returns the n-th wait, counting from 1, with the jitter that key picks.
func (s *Schedule) Wait(n int, key model.RandKey) time.Duration {
	listed := min(n, len(s.First))
	if listed == 0 || s.First[listed-1] == 0 {
		return 0
	}
	wait := float64(s.First[listed-1]) * math.Pow(max(s.Factor, 1), float64(n-listed))
	longest := float64(min(s.Max.Duration(), input.Longest))
	// Waits at the cap keep their jitter, or workers that reach it would fall into step again.
	wait = min(wait, longest) * (1 + float64(s.Jitter)*(2*key.Uniform()-1))
	return time.Duration(min(wait, longest))
}

// A Poll is how a client follows a task.
type Poll struct {
	Schedule   `yaml:",inline"`
	RetryAfter RetryAfterPolicy `yaml:"retry_after" doc:"How Retry-After combines with these waits. Giving first or max makes it ignore."`
	Most       int              `yaml:"most"        doc:"The task is given up on after this many polls." min:"1"`
}

// Before makes waits that a plan spells out count, where the preset would obey Retry-After.
func (p *Poll) Before(n *document.Node) error {
	if p.RetryAfter == Obey && (n.Get("first") != nil || n.Get("max") != nil) {
		p.RetryAfter = Ignore
	}
	return nil
}

// After lifts a cap that the preset set below the plan's own first wait.
func (p *Poll) After(n *document.Node) {
	if len(p.First) > 0 && n.Get("max") == nil {
		p.Max = Bound(max(p.Max.Duration(), slices.Max(p.First)))
	}
}

// A Retry is one rule on what a client sends again. What it leaves out is the client's own.
type Retry struct {
	On             []Cause          `yaml:"on,short"         doc:"Statuses such as 429 or 5xx, or dropped, capacity or spark."`
	Methods        []string         `yaml:"methods"          doc:"Only requests with these methods."`
	WithRetryAfter bool             `yaml:"with_retry_after" doc:"Only responses that carry Retry-After."`
	Attempts       Attempts         `yaml:"attempts"         doc:"In place of the client's attempts."`
	Backoff        *Schedule        `yaml:"backoff"          doc:"In place of the client's backoff."`
	RetryAfter     RetryAfterPolicy `yaml:"retry_after"      doc:"In place of the client's retry_after."`
}

// A Cause is a kind of failed attempt.
type Cause struct {
	low, high int // statuses
	throttle  fabric.Throttle
}

// UnmarshalText reads "429", "5xx", "dropped", "capacity" or "spark".
func (c *Cause) UnmarshalText(raw []byte) error {
	text := strings.ToLower(string(raw))
	named, isNamed := map[string]Cause{
		"dropped":  {},
		"4xx":      {low: 400, high: 499},
		"5xx":      {low: 500, high: 599},
		"capacity": {throttle: fabric.Capacity},
		"spark":    {throttle: fabric.Spark},
	}[text]
	if status, err := strconv.Atoi(text); err == nil && status >= 300 && status <= 599 {
		named, isNamed = Cause{low: status, high: status}, true
	}
	*c = named
	if !isNamed {
		return fmt.Errorf("unknown cause %q; use a status such as 429, or 4xx, 5xx, dropped, capacity or spark", raw)
	}
	return nil
}

func (c Cause) matches(a *model.Answer) bool {
	if c.throttle != fabric.NotThrottled {
		return c.throttle == a.Throttle
	}
	return c.low <= a.Status && a.Status <= c.high
}

func (r *Retry) matches(method string, a *model.Answer) bool {
	isMethod := func(m string) bool { return strings.EqualFold(m, method) }
	switch {
	case r.Methods != nil && !slices.ContainsFunc(r.Methods, isMethod):
		return false
	case r.WithRetryAfter && a.RetryAfter <= 0:
		return false
	}
	return slices.ContainsFunc(r.On, func(cause Cause) bool { return cause.matches(a) })
}

// Rule returns the rule under which a failed request is sent again, filled in from c.
func (c *Client) Rule(method string, a *model.Answer) (Retry, bool) {
	for _, rule := range c.Retry {
		if rule.matches(method, a) {
			rule.Attempts = cmp.Or(rule.Attempts, c.Attempts)
			rule.Backoff = cmp.Or(rule.Backoff, &c.Backoff)
			rule.RetryAfter = cmp.Or(rule.RetryAfter, c.RetryAfter)
			return rule, true
		}
	}
	return Retry{}, false
}

// PollOf returns how c follows a kind of task.
func (c *Client) PollOf(kind fabric.TaskKind) *Poll {
	byPace := [...]*Poll{fabric.OperationPace: &c.Poll, fabric.JobPace: &c.JobPoll, fabric.ScanPace: &c.ScanPoll}
	return byPace[kind.Facts().Pace]
}

package usage

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"tensile/internal/table"
	"tensile/model/capacity"
)

// A Job is work that holds Spark cores, or one of a capacity's places for a refresh.
type Job struct {
	Start time.Duration // on the axis of its bookings
	Item  int32
	capacity.Work
}

// End is when the job ends if it does not wait.
func (j *Job) End() time.Duration { return j.Start + j.Runs }

// The names of work, as table.Key gives them.
var (
	sparkOperation   = regexp.MustCompile(`^((jupyter|synapse)?notebook|sparkjob|lakehouse(operations|tableload))`)
	sparkItem        = regexp.MustCompile(`^((synapse)?notebook|sparkjobdefinition)$`)
	refreshOperation = regexp.MustCompile(`^(dataset|semanticmodel).*refresh`)
)

// A workName is what a row calls its work.
type workName struct{ itemKind, operation string }

// A workClass says which limit other than compute applies to work, if any.
type workClass struct{ isSpark, isRefresh bool }

// classOf goes by the operation where there is one, since a notebook also pays for what it reads from OneLake.
func (r *Reader) classOf(row *table.Row) workClass {
	name := workName{row.Text(itemKind), row.Text(operation)}
	class, isKnown := r.classes[name]
	if isKnown {
		return class
	}
	kind, op := table.Key(name.itemKind), table.Key(name.operation)
	class.isSpark = sparkOperation.MatchString(op) || op == "" && sparkItem.MatchString(kind)
	class.isRefresh = refreshOperation.MatchString(op) || refreshOperation.MatchString(kind+op)
	if len(r.classes) < MaxItems {
		r.classes[workName{strings.Clone(name.itemKind), strings.Clone(name.operation)}] = class
	}
	return class
}

// A stint is the time for which a row's work ran: the whole of it, or the slice that an event reports.
type stint struct {
	until  time.Duration // since the epoch
	length time.Duration // 0 if the export does not say
	blur   time.Duration // by which until may be too early
	doubt  time.Duration // by which length may be too short

	operation uint64 // the id that the slices of one job share, or 0
	isRefresh bool
}

// noteStint tells a booking what its work was and when it ran, and returns that if the work is a job.
func (r *Reader) noteStint(row *table.Row, of format, b *capacity.Booking, booked time.Time) (job *stint, err error) {
	var class workClass
	if b.Background {
		class = r.classOf(row)
	}
	isJob := class != workClass{}
	s, err := readStint(row, of, booked, isJob)
	if err != nil {
		return nil, err
	}
	b.Spark = class.isSpark
	b.Ran(s.until-s.length, s.until)
	if !isJob {
		return nil, nil
	}
	job = new(s)
	job.isRefresh = class.isRefresh
	job.operation = digest(row, operationID)
	return job, nil
}

// readStint trusts a duration over a start, which may be coarse, or that of the first of many slices. An event
// is booked as it ends, so its own end is read only where the seconds matter.
func readStint(row *table.Row, of format, booked time.Time, isExact bool) (s stint, err error) {
	until := booked
	switch {
	case row.Text(windowStart) == "":
	case row.Text(end) == "" || of == events && !isExact:
		s.blur = capacity.Timepoint
	default:
		until, err = timeIn(row, end, of)
	}
	if err != nil {
		return s, err
	}
	s.until = time.Duration(until.UnixNano())
	s.blur = max(s.blur, min(row.Table.Resolution, time.Minute), time.Second)

	var seconds float64
	switch {
	case row.Text(durationMillis) != "":
		seconds, err = row.Number(durationMillis)
		seconds /= 1000
	case row.Text(duration) != "":
		seconds, err = row.Number(duration)
	case row.Text(start) != "":
		var began time.Time
		began, err = timeIn(row, start, of)
		seconds = until.Sub(began).Seconds()
		s.doubt = s.blur
	}
	s.length = time.Duration(min(max(seconds, 0), maxMillis/1000) * float64(time.Second))
	return s, err
}

// sparkReports is how often Spark reports a job that goes on.
const sparkReports = time.Minute

// cores is the fewest Spark cores that could have used an amount in the stint. No session is shorter than a
// report, whatever the duration of the statement that is billed for it.
func (s *stint) cores(amount capacity.CUSeconds) int {
	oneCore := capacity.SparkCost(1, max(s.length+s.doubt, sparkReports))
	return int(min(math.Round(float64(amount/oneCore)), math.MaxInt32))
}

// A slice is one row of a job.
type slice struct {
	stint
	item   int32
	amount capacity.CUSeconds
}

func (s *slice) isOf(other *slice) bool {
	return s.item == other.item && s.operation == other.operation
}

// closeJobs returns the jobs of the bookings, in the order of their starts. The repeats must have been dropped.
func (l *ledger) closeJobs() []Job {
	all := make([]slice, 0, len(l.stints))
	for i, d := range l.details {
		if d.stint > 0 {
			all = append(all, slice{l.stints[d.stint-1], l.bookings[i].Item, l.bookings[i].Amount})
		}
	}
	l.stints = nil
	slices.SortStableFunc(all, func(a, b slice) int {
		return cmp.Or(cmp.Compare(a.item, b.item), cmp.Compare(a.operation, b.operation), cmp.Compare(a.until, b.until))
	})
	timeReports(all)
	all = slices.DeleteFunc(all, func(s slice) bool { return s.length == 0 })

	var jobs []Job
	for i := range all {
		s := &all[i]
		goesOn := i > 0 && s.operation != 0 && s.isOf(&all[i-1]) && s.until-s.length <= all[i-1].until+sparkReports
		jobs = s.addTo(jobs, goesOn)
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Start, b.Start) })
	return jobs
}

// timeReports gives a length to the rows of Spark that have none, but come a minute apart.
func timeReports(sorted []slice) {
	for i := 1; i < len(sorted); i++ {
		a, b := &sorted[i-1], &sorted[i]
		if !a.isRefresh && a.isOf(b) && (b.until-a.until).Round(capacity.Timepoint) == sparkReports {
			a.length = cmp.Or(a.length, sparkReports)
			b.length = cmp.Or(b.length, sparkReports)
		}
	}
}

// addTo appends a slice to jobs. If it goes on from the last of them, it never overlaps that. Otherwise it starts
// as late as its times allow, so that jobs which ran one after another are not taken to have run at once.
func (s *slice) addTo(jobs []Job, goesOn bool) []Job {
	job := Job{
		Start:     s.until - s.length + min(s.blur, s.length/2),
		Item:      s.item,
		Kind:      capacity.Background,
		Cost:      s.amount,
		IsRefresh: s.isRefresh,
	}
	if !s.isRefresh {
		job.VCores = s.cores(s.amount)
	}
	if goesOn {
		last := &jobs[len(jobs)-1]
		if last.VCores == job.VCores {
			last.Runs = s.until - last.Start
			last.Cost += job.Cost
			return jobs
		}
		job.Start = last.End()
	}
	job.Runs = s.until - job.Start
	return append(jobs, job)
}

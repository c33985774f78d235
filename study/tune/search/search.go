// Package search finds the settings under which a plan does best. It descends along one axis at a
// time from several starts, coarsely and then finely, and knows nothing of plans but their scores.
//
// A setting counts only once it has been through every trial. Trials can only make a score worse,
// so they are spent on whichever setting is in the lead, and most settings get just one.
package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"tensile/internal/parallel"
	"tensile/plans"
)

// A Point is the settings of every flow.
type Point []plans.Settings

// A Score is how a point did. Lower is better in every field.
type Score struct {
	Excess float64 // by which it misses the aim, in its worst trial
	Cost   float64 // in its worst trial
	// Harshness decides between points that tie, by the first figure that differs.
	Harshness [5]float64
}

// An Axis is one way to move from a point, with positions from Low to High.
type Axis struct {
	Low, High int
	Hints     []int // positions that are always tried
	Turn      func(p Point, position int)
}

// A Search remembers every point that it has tried.
type Search struct {
	// Play scores a point in the n-th trial. Trial 0 is the plan as it stands.
	Play   func(ctx context.Context, p Point, trial int) (Score, error)
	Trials int
	// Budget is about how many plays it may make. The starts are played whatever it is; 0 is no bound.
	Budget int

	tried  map[string]*entry
	plays  int
	enough float64 // any cost up to this is a tie
}

type entry struct {
	point Point
	Score
	trials int
}

// tie is the share of the best cost within which the gentlest point wins.
const tie = 0.0015

// Best returns the best point that the axes reach from any of the starts. It sets out from the best
// start first, and keeps a third of its budget for the gentlest of the points that tie.
func (s *Search) Best(ctx context.Context, starts []Point, axes []Axis) (Point, Score, error) {
	s.enough = 0
	whole := s.Budget
	s.Budget -= whole / 3
	leader, err := s.choose(ctx, starts)
	if err != nil {
		return nil, Score{}, err
	}
	points := slices.Clone(starts)
	for i, start := range append([]Point{leader.point}, starts...) {
		order := slices.Clone(axes)
		if i == 0 {
			slices.Reverse(order) // whichever axis turns first takes up all of the slack
		}
		end, err := s.descend(ctx, []Point{start}, order, 1)
		if err != nil {
			return nil, Score{}, err
		}
		points = append(points, end.point)
		if s.isSpent() {
			break
		}
	}
	best, err := s.descend(ctx, points, axes, 3)
	s.Budget = whole
	if err == nil {
		s.enough = best.Cost * (1 + tie)
		best, err = s.descend(ctx, append(points, best.point), axes, 2)
	}
	if err != nil {
		return nil, Score{}, err
	}
	return best.point, best.Score, nil
}

// descend turns every axis in order, from the best of some points, until that gains nothing.
func (s *Search) descend(ctx context.Context, from []Point, axes []Axis, rounds int) (*entry, error) {
	best, err := s.choose(ctx, from)
	for before := (*entry)(nil); rounds > 0 && best != before; rounds-- {
		before = best
		for i := 0; i < len(axes) && err == nil && !s.isSpent(); i++ {
			best, err = s.turn(ctx, best.point, axes[i])
		}
	}
	return best, err
}

// turn tries positions spread over an axis, and closes in on the best of them.
func (s *Search) turn(ctx context.Context, from Point, axis Axis) (*entry, error) {
	const coarse, fine = 7, 4
	positions := spread(axis.Low, axis.High, coarse)
	for _, hint := range axis.Hints {
		positions = append(positions, min(max(hint, axis.Low), axis.High))
	}
	for known := 0; ; {
		slices.Sort(positions)
		positions = slices.Compact(positions)
		points := make([]Point, len(positions))
		for i, position := range positions {
			points[i] = slices.Clone(from)
			axis.Turn(points[i], position)
		}
		best, err := s.choose(ctx, points)
		if err != nil {
			return nil, err
		}
		if len(positions) == known || s.isSpent() {
			return s.choose(ctx, []Point{from, best.point})
		}
		known = len(positions)
		i := slices.IndexFunc(points, func(p Point) bool { return slices.Equal(p, best.point) })
		below := [2]int{positions[max(i-1, 0)], positions[i]}
		above := [2]int{positions[i], positions[min(i+1, known-1)]}
		for _, gap := range [][2]int{below, above} {
			const nearEnough = 250 // to under half a percent
			if gap[1]-gap[0] > gap[0]/nearEnough {
				positions = append(positions, spread(gap[0], gap[1], fine-1)...)
			}
		}
	}
}

// spread returns n whole numbers from low to high, in about equal ratios.
func spread(low, high, n int) []int {
	positions := make([]int, n)
	for i := range positions {
		ratio := math.Pow(float64(high+1)/float64(low+1), float64(i)/float64(n-1))
		positions[i] = int(math.Round(float64(low+1)*ratio)) - 1
	}
	return positions
}

// choose returns the best of the points, or the first of those that are as good.
func (s *Search) choose(ctx context.Context, points []Point) (*entry, error) {
	if s.tried == nil {
		s.tried = map[string]*entry{}
	}
	var entries, fresh []*entry
	for _, p := range points {
		key := fmt.Sprint(p)
		if s.tried[key] == nil {
			s.tried[key] = &entry{point: p, trials: 1}
			fresh = append(fresh, s.tried[key])
		}
		entries = append(entries, s.tried[key])
	}
	scores, err := parallel.Map(ctx, len(fresh),
		func(ctx context.Context, i int) (Score, error) { return s.Play(ctx, fresh[i].point, 0) })
	s.plays += len(fresh)
	for i, score := range scores {
		fresh[i].Score = score
	}
	for err == nil {
		leader := slices.MinFunc(entries, s.compare)
		if leader.trials >= s.Trials {
			return leader, nil
		}
		err = s.tryFurther(ctx, leader)
	}
	return nil, err
}

// tryFurther plays the next trials. It takes two whatever the machine, so that results do not depend on it.
func (s *Search) tryFurther(ctx context.Context, e *entry) error {
	scores, err := parallel.Map(ctx, min(2, s.Trials-e.trials),
		func(ctx context.Context, i int) (Score, error) { return s.Play(ctx, e.point, e.trials+i) })
	for _, score := range scores {
		e.Excess = max(e.Excess, score.Excess)
		e.Cost = max(e.Cost, score.Cost)
		e.trials++
		s.plays++
	}
	return err
}

func (s *Search) compare(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.Excess, b.Excess), cmp.Compare(max(a.Cost, s.enough), max(b.Cost, s.enough)),
		slices.Compare(a.Harshness[:], b.Harshness[:]))
}

func (s *Search) isSpent() bool { return s.Budget > 0 && s.plays >= s.Budget }

// Tried is the number of points that have been scored.
func (s *Search) Tried() int { return len(s.tried) }

package model_test

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tensile/fabric"
	"tensile/model"
	"tensile/model/capacity"
)

const minute = time.Minute

// send makes one call, which must get the wanted status, and returns the task that it starts.
func (b *bench) send(at time.Duration, op string, c model.Call, want int) model.Task {
	b.Helper()
	c.Op = fabric.Builtin().Named(op)
	b.model.Answer(at, b.accounts.Of(b.who), &c, &b.last)
	if b.last.Status != want {
		b.Fatalf("at %v, %s gets %+v, want %d", at, op, b.last, want)
	}
	return b.last.Task
}

func ofDataset(id string) model.Call {
	return model.Call{Resources: fabric.Resources{Dataset: fabric.ResourceNamed(id)}}
}

func TestModelHasOneRefreshAtATime(t *testing.T) {
	b := newBench(t, "{latency: 0s}")
	b.send(0, "pbi-refresh-dataset", ofDataset("a"), http.StatusAccepted)
	b.send(0, "pbi-refresh-dataset", ofDataset("b"), http.StatusAccepted)
	b.send(59*second, "pbi-refresh-dataset-in-group", ofDataset("a"), http.StatusBadRequest)
	if b.last.Code != "InvalidRequest" {
		t.Errorf("the code is %q", b.last.Code)
	}
	b.send(minute, "pbi-refresh-dataset", ofDataset("a"), http.StatusAccepted)
}

func TestRefreshesPastTheSKUsNumberWaitTheirTurn(t *testing.T) {
	for sku, atOnce := range map[string]int{"F2": 1, "F4": 2, "F8": 5, "F64": 40} {
		b := newBench(t, "{capacity: "+sku+"}")
		for i := range 2*atOnce + 1 {
			task := b.send(0, "pbi-refresh-dataset", ofDataset(fmt.Sprint(i)), http.StatusAccepted)
			if want := time.Duration(i/atOnce+1) * minute; task.Ends != want {
				t.Fatalf("on %s refresh %d ends at %v, want %v", sku, i, task.Ends, want)
			}
		}
	}
}

func TestCapacityHas500ExportsAtOnce(t *testing.T) {
	b := newBench(t, "{latency: 0s}")
	b.passes(0, "pbi-export-to-file", 501, 500)
	b.send(29*second, "pbi-export-to-file-in-group", model.Call{}, http.StatusTooManyRequests)
	b.passes(30*second, "pbi-export-to-file", 501, 500)
}

// allCores asks for all that an F2 has.
var allCores = model.Call{Profile: &model.Profile{VCores: 20}}

func TestSessionHoldsItsCoresUntilItIsDeleted(t *testing.T) {
	b := newBench(t, "{capacity: F2}")
	session := b.send(0, "create-livy-session", allCores, http.StatusAccepted)
	b.send(5*minute, "create-livy-batch", allCores, fabric.StatusSparkFull)
	b.send(6*minute, "delete-livy-session", model.Call{Task: session}, http.StatusOK)
	b.send(6*minute, "create-livy-batch", allCores, http.StatusAccepted)
	b.send(6*minute, "run-livy-statement", model.Call{Task: session}, http.StatusNotFound)
}

func TestSessionEndsTwentyMinutesAfterItsLastStatement(t *testing.T) {
	b := newBench(t, "{capacity: F2}")
	session := b.send(0, "create-livy-session", allCores, http.StatusAccepted)
	statement := b.send(10*minute, "run-livy-statement", model.Call{Task: session}, http.StatusOK)
	b.send(statement.Ends+20*minute-1, "create-livy-session", allCores, fabric.StatusSparkFull)
	b.send(statement.Ends+20*minute, "create-livy-session", allCores, http.StatusAccepted)
}

func TestSessionCostsItsCoresForAsLongAsItLives(t *testing.T) {
	b := newBench(t, "{capacity: F2}")
	session := b.send(0, "create-livy-session", allCores, http.StatusAccepted)
	b.send(10*minute, "delete-livy-session", model.Call{Task: session}, http.StatusOK)
	live := b.model.Capacities[0]
	live.Settle(10 * minute)
	want := 100 * float64(capacity.SparkCost(20, 10*minute)) / (2 * 24 * 3600)
	if got := live.Peak.Percent[2]; math.Abs(got-want) > want/100 {
		t.Errorf("it used %v%% of a day, want %v%%", got, want)
	}
}

func TestSessionIsAdmittedJustIfTheLivingOnesLeaveItRoom(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		type living struct {
			task  model.Task
			cores int
			ends  time.Duration
		}
		b := newBench(t, "{capacity: F2, limits: {platform: none}}")
		var sessions []*living
		var now time.Duration
		for range 20 {
			now += time.Duration(rapid.IntRange(0, 400).Draw(r, "seconds")) * second
			free := 20
			for _, s := range sessions {
				switch action := rapid.IntRange(0, 5).Draw(r, "action"); {
				case s.ends <= now:
					continue
				case action == 0:
					b.send(now, "delete-livy-session", model.Call{Task: s.task}, http.StatusOK)
					s.ends = now
					continue
				case action == 1:
					statement := b.send(now, "run-livy-statement", model.Call{Task: s.task}, http.StatusOK)
					s.ends = max(s.ends, statement.Ends+20*minute)
				}
				free -= s.cores
			}
			cores := rapid.IntRange(1, 12).Draw(r, "cores")
			// With no cost, the capacity never has another reason to refuse.
			compute := model.Compute{VCores: cores, CUSeconds: model.Fixed(0.0)}
			call := model.Call{Profile: &model.Profile{Compute: compute}}
			if cores > free {
				b.send(now, "create-livy-session", call, fabric.StatusSparkFull)
				continue
			}
			task := b.send(now, "create-livy-session", call, http.StatusAccepted)
			sessions = append(sessions, &living{task, cores, task.Ends + 20*minute})
		}
	})
}

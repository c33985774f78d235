package overload

import (
	"slices"
	"time"

	"tensile/analysis"
	"tensile/model/capacity"
)

// A View is a stretch of a timeline, binned for a chart.
type View struct {
	From   time.Time       `json:"from"`
	Model  *capacity.Track `json:"model,omitempty"`
	Fabric *capacity.Track `json:"fabric,omitempty"`
	// Layers split the model's use by cause, and the last holds the rest. Only a close-up has them.
	Layers []Layer `json:"layers,omitempty"`
}

// A Layer is the mean CU-seconds in a timepoint, for each point of the model's track.
type Layer struct {
	Item string    `json:"item"` // empty for the rest
	Used []float64 `json:"used"`
}

// Overview is the whole timeline.
func (t *Timeline) Overview() *View { return t.view(window{0, len(t.model)}) }

// CloseUp is the time around an incident that has been examined, from before its debt began.
func (t *Timeline) CloseUp(in *Incident) *View {
	const mostLayers = 5
	margin := max(hour/2, (in.window.until-in.window.from)/8)
	from := min(in.window.from-margin, t.debtBegan(in.window.from)-longestLull)
	w := window{max(from, 0), min(in.window.until+margin, len(t.model))}
	v := t.view(w)
	if len(in.Causes) > 0 {
		v.Layers = t.layers(w, v.Model, in.Causes[:min(len(in.Causes), mostLayers)])
	}
	return v
}

func (t *Timeline) view(w window) *View {
	v := &View{From: t.Time(w.from)}
	if t.hasModel() {
		v.Model = new(capacity.Track)
		for at := w.from; at < w.until; at++ {
			v.Model.Add(&t.model[at], at-w.from)
		}
	}
	if rated := t.ratedIn(w); len(rated) > 0 {
		v.Fabric = new(capacity.Track)
		for _, p := range rated {
			v.Fabric.Add(&capacity.Reading{Budget: p.Budget, Used: p.Used, Percent: p.Percent}, int(p.At)-w.from)
		}
	}
	return v
}

func (t *Timeline) layers(w window, track *capacity.Track, causes []Cause) []Layer {
	layers := make([]Layer, len(causes)+1)
	steps := make([][]float64, len(layers)) // by how much a layer's use changes at each timepoint
	for i := range layers {
		layers[i].Used = make([]float64, len(track.Points))
		steps[i] = make([]float64, w.until-w.from+1)
	}
	for i, c := range causes {
		layers[i].Item = c.Item
	}
	for _, b := range t.bookedIn(window{w.from - capacity.Day, w.until}) {
		i := slices.IndexFunc(causes, func(c Cause) bool { return c.item == b.Item })
		if i < 0 {
			i = len(causes)
		}
		spread := t.smoothing(&b)
		each := float64(b.Amount) / float64(spread.until-spread.from)
		if spread.until > w.from {
			steps[i][max(spread.from, w.from)-w.from] += each
			steps[i][min(spread.until, w.until)-w.from] -= each
		}
	}
	for i, layer := range layers {
		used := 0.0
		for at, step := range steps[i][:w.until-w.from] {
			used += step
			point := at / track.Width
			layer.Used[point] += used / float64(min(track.Width, w.until-w.from-point*track.Width))
		}
		for point, mean := range layer.Used {
			layer.Used[point] = analysis.Round(max(mean, 0), 2)
		}
	}
	return layers
}

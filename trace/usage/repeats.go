package usage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"tensile/internal/once"
	"tensile/internal/table"
	"tensile/model/capacity"
)

// nameFields are the columns that say who or what an operation was.
var nameFields = []table.Field{
	item, itemID, workspace, itemKind, operation, user, status, capacityID, capacityName, operationID, eventID,
}

// digest identifies the text of some cells, whatever its letter case. It is 0 if all are empty.
func digest(row *table.Row, fields ...table.Field) (sum uint64) {
	for _, f := range fields {
		if text := row.Text(f); text != "" {
			sum += hashOfLower(text) * uint64(2*f+1)
		}
	}
	return sum
}

// hashOfLower hashes text in lower case. Short ASCII, which nearly every cell is, costs no allocation.
func hashOfLower(text string) uint64 {
	var lower [128]byte
	for i := range len(text) {
		c := text[i]
		if i == len(lower) || c >= utf8.RuneSelf {
			return xxhash.Sum64String(strings.ToLower(text))
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return xxhash.Sum64(lower[:len(text)])
}

func mix(values ...uint64) (sum uint64) {
	const prime = 0x9e3779b97f4a7c15
	for _, v := range values {
		sum = (sum ^ sum>>29 ^ v) * prime
	}
	return sum
}

// figures digests an amount, to a millionth since a workbook's last digits are noise, and its kind.
func figures(b *capacity.Booking) uint64 {
	sum := uint64(math.Round(float64(b.Amount)*1e6)) << 1
	if b.Background {
		sum |= 1
	}
	return sum
}

// enter books an operation, unless its id shows it to have been read.
func (r *Reader) enter(row *table.Row, of format, b capacity.Booking, at time.Time) error {
	d := detail{offset: uint16(at.Sub(TimeOf(int(b.At))).Milliseconds())}
	if of == events && row.Text(eventID) != "" {
		return r.enterEvent(row, b, d)
	}
	names := digest(row, nameFields...)
	d.names = uint32(names)
	rest := row.Rest + digest(row, durationMillis)
	d.rest = uint32(rest)
	id := digest(row, operationID)
	whole := mix(names, uint64(at.UnixMilli()), figures(&b), rest, digest(row, start))
	if of == metrics {
		whole += xxhash.Sum64String(row.Table.Place.String()) // its tables are compared once they are whole
	}
	switch {
	case id == 0:
	case of == events:
		r.sliced.Add(id) // the slices of an operation share its id
	case !r.seen.Add(whole):
		r.Repeats++
		return nil
	}

	// The Metrics app lists an operation in every timepoint over which it is smoothed.
	what := digest(row, itemField(row), operation)
	isListed := of == metrics && (id != 0 || what != 0 && row.Text(start) != "")
	r.operations.add(row, b, d, isListed)
	if !isListed {
		return nil
	}
	began := at
	if row.Text(start) != "" {
		var err error
		began, err = row.Time(start)
		if err != nil {
			return err
		}
	}
	key := mix(id, uint64(began.Truncate(time.Minute).Unix())) // Excel drops the seconds
	if id == 0 {
		key = mix(what, digest(row, workspace, user), uint64(began.Unix()))
		if row.Table.Resolution == time.Minute {
			r.operations.parts[len(r.operations.parts)-1].IsSettled = false
			return nil
		}
	}
	finalStatuses := []string{"success", "failure", "cancelled"}
	isFinished := row.Text(end) != "" && slices.Contains(finalStatuses, table.Key(row.Text(status)))
	r.operations.list(key, listing{place: row.Place, operation: id, item: what, isGrowing: !isFinished})
	return nil
}

// enterEvent is enter for the commonest and longest input, in which every row has an id of its own.
func (r *Reader) enterEvent(row *table.Row, b capacity.Booking, d detail) error {
	if !r.seen.Add(mix(digest(row, eventID), uint64(b.At), figures(&b))) {
		r.Repeats++
		return nil
	}
	if len(r.Conventions.Files) > 1 {
		r.sliced.Add(digest(row, operationID))
	}
	r.operations.add(row, b, d, true)
	return nil
}

// close returns the bookings that count.
func (r *Reader) close(l *ledger) ([]capacity.Booking, error) {
	// Going by the first rows makes the first error the same in every run.
	byFirstRow := func(a, b []listing) int { return cmp.Compare(a[0].booking, b[0].booking) }
	all := slices.SortedFunc(maps.Values(l.listed), byFirstRow)
	for _, entries := range all {
		if _, hasEvents := r.sliced[entries[0].operation]; hasEvents && entries[0].operation != 0 {
			for _, e := range entries {
				l.details[e.booking].isRepeat = true
			}
		} else if err := l.settle(entries, r.Overlap); err != nil {
			return nil, err
		}
	}
	r.Repeats += l.drop(func(i int) bool { return l.details[i].isRepeat })

	repeats, err := once.Repeats(l.parts, l.mark, r.Overlap)
	if err != nil {
		return nil, err
	}
	r.Repeats += l.drop(func(i int) bool { return i < len(repeats) && repeats[i] })
	r.Records = append(r.Records, l.closeRecords()...) // an operation that cost nothing has a record
	l.drop(func(i int) bool {
		if l.details[i].isUnbilled {
			r.Unbilled += l.bookings[i].Amount
		}
		return l.details[i].isUnbilled || l.bookings[i].Amount == 0
	})
	return l.bookings, nil
}

func (r *Reader) closeOperations() (err error) {
	r.Bookings, err = r.close(&r.operations)
	r.Jobs = r.operations.closeJobs()
	r.operations = ledger{} // which goes by the order of the rows
	sortByTime(r.Bookings)
	return err
}

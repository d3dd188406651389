// Package date counts with dates in the form 2006-01-02, which compare correctly as text.
package date

import "time"

// Of returns the date of a time in UTC.
func Of(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// AddDays returns the date that is some days after another.
func AddDays(date string, days int) string { return Of(parse(date).AddDate(0, 0, days)) }

// DaysBetween counts the days from one date to another.
func DaysBetween(from, to string) int { return int(parse(to).Sub(parse(from)).Hours() / 24) }

// parse reads a date that was checked when it came in. An empty one becomes year 1, so any real date is later.
func parse(date string) time.Time {
	day, _ := time.Parse(time.DateOnly, date)
	return day
}

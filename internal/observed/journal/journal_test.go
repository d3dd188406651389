package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
)

var (
	noon    = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	samples = []observed.Record{
		{Run: &observed.Run{ID: "run"}},
		{Session: &observed.Session{}},
		{Identity: &observed.Identity{Account: "100000000000"}},
		{Intent: &observed.Ref{Set: "web", Operation: "one"}},
		{Tags: &observed.AccountTags{Account: "100000000000", Tags: map[string]string{"Owner": "two\nlines"}}},
		{End: &observed.End{Reason: observed.Completed}},
	}
)

// disk notes how many lines it held at each sync.
type disk struct {
	bytes.Buffer
	synced  []int
	failure error
}

func (d *disk) Write(p []byte) (int, error) {
	if d.failure != nil {
		return 0, d.failure
	}
	return d.Buffer.Write(p)
}

func (d *disk) Sync() error {
	d.synced = append(d.synced, strings.Count(d.String(), "\n"))
	return nil
}

func (*disk) Close() error { return nil }

func written(t *testing.T, samples ...observed.Record) *disk {
	t.Helper()
	d := &disk{}
	w := NewWriter(d)
	for _, record := range samples {
		if err := w.Append(noon, record); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func TestSessionsIntentsAndEndsAreSynced(t *testing.T) {
	if got := written(t, samples...).synced; !slices.Equal(got, []int{2, 4, 6}) {
		t.Errorf("synced after the lines %v", got)
	}
}

func TestNothingIsWrittenAfterAFailure(t *testing.T) {
	full := errors.New("full")
	d := &disk{failure: full}
	w := NewWriter(d)
	first := w.Append(noon, samples[0])
	d.failure = nil
	if second := w.Append(noon, samples[1]); !errors.Is(first, full) || !errors.Is(second, full) || d.Len() > 0 {
		t.Errorf("%v, then %v, and %q was written", first, second, d)
	}
}

func TestACutAtAnyByteKeepsTheWholeLines(t *testing.T) {
	text := written(t, samples...).String()
	for size := range len(text) + 1 {
		got, err := scan(strings.NewReader(text[:size]), nil)
		if lines := strings.Count(text[:size], "\n"); got.lines != lines || (err != nil) != (lines < 2) ||
			err != nil && !errors.Is(err, ErrEmpty) {
			t.Fatalf("cut at %d: %d lines of %d, and %v", size, got.lines, lines, err)
		}
	}
}

func TestAChangeToAnyByteIsNoticed(t *testing.T) {
	text := written(t, samples...).Bytes()
	for at := range len(text) - 1 { // without its line feed, the last line is a torn one
		changed := slices.Clone(text)
		changed[at] ^= 1
		if _, err := scan(bytes.NewReader(changed), nil); err == nil || !strings.HasPrefix(err.Error(), "line ") {
			t.Fatalf("a change at byte %d gave %v", at, err)
		}
	}
}

func TestRecordsOutOfOrderAreRefused(t *testing.T) {
	for message, order := range map[string][]observed.Record{
		"line 1: the run must be the first": {samples[1]},
		"line 3: the run must be the first": {samples[0], samples[1], samples[0]},
		"line 3: a plan comes before":       {samples[0], samples[1], {Plan: &observed.Plan{}}},
	} {
		if _, err := scan(written(t, order...), nil); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	text := signed([]byte(`"format":4,"run":{"new":true}}`))
	if _, err := scan(bytes.NewReader(text), nil); err == nil || !strings.Contains(err.Error(), "format 4") {
		t.Errorf("got %v", err)
	}
}

func TestReopenDropsATornLineOnlyToAddAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	torn := written(t, samples[:3]...).String() + `{"crc":"` + strings.Repeat("x", 500)
	if err := os.WriteFile(path, []byte(torn), 0o600); err != nil {
		t.Fatal(err)
	}
	w, state, err := Reopen(path, func([]string) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != torn || state.Identity.Account != "100000000000" {
		t.Errorf("opening left %q, and read %+v", text, state)
	}
	if err := errors.Join(w.Append(noon, samples[3]), w.Close(), w.Close()); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != written(t, samples[:4]...).String() {
		t.Errorf("adding left %q", text)
	}
	if _, err := Create(path); !errors.Is(err, os.ErrExist) {
		t.Errorf("creating a journal over another gave %v", err)
	}
}

func TestWhatIsNotKnownIsRefused(t *testing.T) {
	const begun = `"format":2,"run":{"id":"run"}}` + "\n" + `"session":{}}` + "\n"
	for record, message := range map[string]string{
		`"grant":{}}`:                       `does not know (json: unknown field "grant")`,
		`"end":{"reason":"done","new":1}}`:  `does not know (json: unknown field "new")`,
		`"at":"2026-01-05T12:00:00Z"}`:      "does not know (it is empty)",
		`"read":{"in_sync":[{"list":1}]}}`:  "list 1 of resources is out of order",
		`"format":2,"run":{"id":"run"}}`:    "repeated only to raise",
		`"format":4,"run":{"id":"run"}}`:    "format 4",
		`"format":2,"end":{"reason":"ok"}}`: "repeated only to raise",
	} {
		if _, err := scan(bytes.NewReader(signed([]byte(begun+record))), nil); err == nil ||
			!strings.Contains(err.Error(), "line 3: ") || !strings.Contains(err.Error(), message) {
			t.Errorf("%s gave %v, want %q", record, err, message)
		}
	}
}

func TestAReopenedJournalGoesOnInTheOneThatWasRewritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	older := `"format":1,"run":{"id":"run"}}` + "\n" + `"session":{}}` + "\n" + `"format":2,"run":{"id":"run"}}`
	if err := os.WriteFile(path, signed([]byte(older)), 0o600); err != nil {
		t.Fatal(err)
	}
	w, _, err := Reopen(path, func([]string) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	w.BeforeFirst(func() error {
		var text bytes.Buffer
		err := Rewrite(&text, path, func(r observed.Record) {
			if r.Run != nil {
				r.Run.OwnerTag = "Team"
			}
		}, 0)
		return errors.Join(err, os.WriteFile(path+".new", text.Bytes(), 0o600), os.Rename(path+".new", path))
	})
	if err := errors.Join(w.Append(noon, samples[1]), w.Close()); err != nil {
		t.Fatal(err)
	}
	state, err := Load(path)
	if err != nil || state.Format != format || state.Run.OwnerTag != "Team" || len(state.Sessions) != 2 {
		t.Errorf("%v, and %+v", err, state)
	}
}

func TestAListOfResourcesIsWrittenOnce(t *testing.T) {
	resources := []observed.Resource{
		{LogicalID: "Bucket", Type: "AWS::S3::Bucket"}, {LogicalID: "Queue", Type: "AWS::SQS::Queue"},
	}
	read := func(account string, n int) observed.Record {
		stack := observed.Stack{
			InSync:    []observed.InSyncRows{{Resources: slices.Clone(resources[:n])}},
			Inventory: &observed.Inventory{WithoutRow: slices.Clone(resources[n:])},
		}
		return observed.Record{
			Read: &observed.Read{Ref: *samples[3].Intent, Where: observed.Where{Account: account}, Stack: stack},
		}
	}
	d := written(t, samples[0], samples[1], read("a", 2), read("b", 1), read("c", 2), read("d", 1))
	if n := strings.Count(d.String(), `"Queue"`); n != 2 {
		t.Errorf("the queue is named %d times in:\n%s", n, d)
	}
	got, err := scan(d, nil)
	if err != nil {
		t.Fatal(err)
	}
	for at, read := range got.state.Set("web").Latest().Reads {
		if all := slices.Concat(read.InSync[0].Resources, read.Inventory.WithoutRow); !slices.Equal(all, resources) {
			t.Errorf("%s has %v", at.Account, all)
		}
	}
}

func TestAShortenedListingReadsAsItWasGiven(t *testing.T) {
	row := func(account, stackID, status, drift string) observed.Instance {
		at := observed.Where{Account: account, Region: "eu-west-1"}
		return observed.Instance{Where: at, StackID: stackID, Status: status, DriftStatus: drift, CheckedAt: noon}
	}
	const usual = "arn:aws:cloudformation:eu-west-1:a:stack/StackSet-web-"
	rows := []observed.Instance{
		row("a", usual+"1/2", "CURRENT", "IN_SYNC"),
		row("b", usual+"of/another-account", "CURRENT", "IN_SYNC"),
		row("c", "arn:aws:cloudformation:eu-west-1:c:stack/imported/3", "CURRENT", "DRIFTED"),
		row("d", "arn:aws:cloudformation:eu-west-1:d:stack/StackSet-web-", "", ""),
		row("e", "", "", ""),
	}
	page := &observed.Page[observed.Instance]{Ref: observed.Ref{Set: "web:1"}, Last: true, Rows: slices.Clone(rows)}
	d := written(t, samples[0], samples[1], observed.Record{Instances: page})
	if text := d.String(); strings.Contains(text, usual+"1/2") || strings.Count(text, "CURRENT") != 2 {
		t.Errorf("the page was not shortened:\n%s", text)
	}
	got, err := scan(d, nil)
	if err != nil {
		t.Fatal(err)
	}
	if read := got.state.Set("web:1").Population.Rows; !slices.Equal(read, rows) || !slices.Equal(page.Rows, rows) {
		t.Errorf("read %+v, and left %+v", read, page.Rows)
	}
}

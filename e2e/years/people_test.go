package years

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/driftaudit/driftaudit/report"
)

const (
	answeredInSheet = "answered in a sheet"
	answeredInYAML  = "answered in YAML"
	answeredInList  = "answered in a list of ids"
	givenAgain      = "an old sheet or list is given again"
	answersDisagree = "answers disagree"
)

// office is the paperwork that people keep.
type office struct {
	usualForm form
	yaml      [2][]*answer // two teams keep a file each
	unsent    []file       // filled in, and yet to be given
	archive   []file       // every sheet and list
	serial    int
}

// file is one --decisions.
type file struct {
	path    string
	form    form
	answers []*answer
	sheetOf *bundle
}

// question is a finding, a pattern or a gap that someone may answer.
type question struct {
	id      string
	level   level
	finding report.Finding // of a pattern, any member
	gap     report.Gap
}

// questions lists what stands between b and a pass, and a few things that were answered before.
func (y *years) questions(b *bundle) (all []question) {
	asked := set[string]{}
	for _, f := range b.shown.Findings {
		q := question{id: f.ID, level: own, finding: f}
		if len(b.showed(f.PatternID)) > 1 && f.Decision == nil && y.chance(60) {
			q.id, q.level = f.PatternID, byPattern
		}
		if !asked[f.PatternID] && (f.State == report.StateOpen || f.State == report.StateAccepted && y.chance(15)) {
			all, asked[q.id] = append(all, q), true
		}
	}
	for _, g := range b.shown.Gaps {
		if g.Blocking || g.Decision != nil && y.chance(15) {
			all = append(all, question{id: g.ID, level: own, gap: g})
		}
	}
	return all
}

// answer has one person accept all that b asks, and sometimes another differ. It gives the files to hand in.
func (y *years) answer(b *bundle) (files []file) {
	questions := y.questions(b)
	edited := false
	write := func(team int, questions []question, verdicts ...string) {
		form := y.usualForm
		if y.chance(25) {
			form = pick(y.dice, forms...)
		}
		if form != inSheet {
			verdicts = where(verdicts, func(v string) bool { return v != withdraw })
		}
		var answers []*answer
		for _, q := range questions {
			answers = append(answers, y.newAnswer(b, q, form, team, pick(y.dice, verdicts...)))
		}
		switch {
		case len(answers) == 0:
		case form == inSheet:
			files = append(files, y.fillSheet(b, answers))
		case form == inList:
			files = append(files, y.typeList(answers))
		default:
			y.editYAML(team, answers)
			edited = true
		}
	}
	write(0, questions, accept)
	if len(questions) > 0 && y.strays(45) {
		y.count(answersDisagree)
		q := pick(y.dice, questions...)
		if q.level == byPattern && y.chance(30) {
			q.id, q.level = q.finding.ID, own
		}
		write(1, []question{q}, "revert", "promote", withdraw)
	}
	y.archive = append(y.archive, files...)
	if len(files) > 1 && y.chance(30) { // one copy comes in late
		files, y.unsent = files[1:], append(y.unsent, files[0])
	} else if y.chance(50) {
		files, y.unsent = append(files, y.unsent...), nil
	}
	if !edited && len(y.yaml[0]) > 0 && y.chance(30) {
		y.say("the YAML is emptied")
		y.yaml = [2][]*answer{}
		files = append(files, y.saveYAML(nil))
	} else if edited || y.chance(30) {
		files = append(files, y.yamlFiles()...)
	}
	y.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	return files
}

// filesForRun gives what people hand to a new audit. A list of ids needs a baseline.
func (y *years) filesForRun(baseline bool) []file {
	files := y.unsent
	y.unsent = nil
	if len(y.archive) > 0 && y.chance(40) {
		y.count(givenAgain)
		files = append(files, pick(y.dice, y.archive...))
	}
	files = where(files, func(f file) bool { return f.form == inSheet || f.form == inList && baseline })
	if len(y.yaml[0]) > 0 && y.chance(15) {
		renewed := *pick(y.dice, y.yaml[0]...)
		renewed.expires = y.drawExpiry()
		y.say("answer %d is renewed until %s", renewed.number, renewed.expires)
		y.editYAML(0, []*answer{&renewed})
	}
	if y.chance(40) {
		y.yaml[1] = nil // the other team gives way
	}
	if !y.strays(20) {
		files = append(files, y.yamlFiles()...)
	}
	return files
}

func (y *years) drawExpiry() string {
	return time.Now().UTC().AddDate(0, 0, pick(y.dice, 30, 200, 900, 900, 900)).Format(time.DateOnly)
}

func (y *years) newAnswer(b *bundle, q question, form form, team int, verdict string) *answer {
	y.serial++
	a := &answer{number: y.serial, form: form, team: team, verdict: verdict, expires: y.drawExpiry(), id: q.id, level: q.level, about: b.ended}
	if form == inYAML {
		y.chooseMatch(a, q)
	}
	y.say("answer %d, in %s: %s %s until %s", a.number, form, verdict, a.subject(), a.expires)
	return a
}

// chooseMatch words an answer in YAML: mostly by id, else as widely as a glob says.
func (y *years) chooseMatch(a *answer, q question) {
	d, wide := told(q.finding), y.chance(25)
	switch {
	case q.gap.ID != "" && wide:
		a.id, a.level, a.gapKind, a.match = "", byGlob, q.gap.Kind, "gap: "+string(q.gap.Kind)
	case q.gap.ID != "":
		a.match = "gap: " + q.id
	case wide && q.finding.Kind == report.KindModified && q.level == own && y.chance(40):
		a.match = fmt.Sprintf("id: %s, actual: %q", q.id, d.value)
		a.glob = func(other difference) bool { return other == d }
	case wide && q.finding.LogicalID != "" && q.finding.StackSet != "":
		account := pick(y.dice, "*", d.account)
		a.id, a.level = "", byGlob
		a.match = fmt.Sprintf("stack_set: %q, logical_id: %s, account: %q", d.set[:2]+"*", q.finding.LogicalID, account)
		a.glob = func(other difference) bool {
			return other.set == d.set && path.Base(other.resource) == q.finding.LogicalID && (account == "*" || other.account == account)
		}
	case q.level == byPattern:
		a.match = "pattern_id: " + q.id
	default:
		a.match = "id: " + q.id
	}
}

// editYAML puts each answer in the place of the team's entry with the same match.
func (y *years) editYAML(team int, answers []*answer) {
	y.count(answeredInYAML)
	for _, a := range answers {
		y.yaml[team] = append(where(y.yaml[team], func(old *answer) bool { return old.match != a.match }), a)
	}
}

func (y *years) yamlFiles() (files []file) {
	for _, entries := range y.yaml {
		if len(entries) > 0 {
			files = append(files, y.saveYAML(entries))
		}
	}
	return files
}

func (y *years) saveYAML(entries []*answer) file {
	var lines []string
	for _, a := range entries {
		lines = append(lines, fmt.Sprintf("{match: {%s}, decision: %s, owner: ops, reason: %s, expires: %s}", a.match, a.verdict, a.reason(), a.expires))
	}
	return y.save(file{form: inYAML, answers: entries}, pick(y.dice, ".yaml", ".yml", ".txt", ""), "decisions: ["+strings.Join(lines, ",\n  ")+"]\n")
}

func (y *years) typeList(answers []*answer) file {
	y.count(answeredInList)
	rows := [][]string{{"id", "decision", "owner", "reason", "expires"}}
	for _, a := range answers {
		rows = append(rows, []string{a.id, a.verdict, "ops", a.reason(), a.expires})
	}
	return y.saveCSV(file{form: inList, answers: answers}, rows)
}

// fillSheet types into a copy of b's decisions.xlsx, and saves it as CSV, which is quicker to write and to read.
func (y *years) fillSheet(b *bundle, answers []*answer) file {
	y.count(answeredInSheet)
	book, err := excelize.OpenFile(filepath.Join(b.dir, "decisions.xlsx"))
	y.must(err)
	defer book.Close()
	rows, err := book.GetRows(book.GetSheetName(0))
	y.must(err)
	column := func(heading string) int { return slices.Index(rows[0], heading) }
	row := func(id string) int {
		return slices.IndexFunc(rows, func(cells []string) bool { return len(cells) > column("ID") && cells[column("ID")] == id })
	}
	for _, a := range answers {
		if f, ok := find(b.shown.Findings, func(f report.Finding) bool { return f.ID == a.id }); ok && row(a.id) < 0 {
			a.id, a.level = f.PatternID, byPattern
			y.say("answer %d goes in the row of its pattern, %s", a.number, a.id)
		}
		n := row(a.id)
		if n < 0 {
			y.say("answer %d has no row, and is left out", a.number)
			continue
		}
		for heading, text := range map[string]string{"Decision": a.verdict, "Owner": "ops", "Reason": a.reason(), "Expires": a.expires} {
			rows[n][column(heading)] = text
		}
		a.row = binding{covers: b.showed(a.id), replaces: slices.Collect(maps.Keys(b.answers))}
	}
	return y.saveCSV(file{form: inSheet, answers: answers, sheetOf: b}, rows)
}

func (y *years) saveCSV(f file, rows [][]string) file {
	var text bytes.Buffer
	y.must(csv.NewWriter(&text).WriteAll(rows))
	return y.save(f, ".csv", text.String())
}

// save names the file after its last answers, so that the story can be followed.
func (y *years) save(f file, extension, text string) file {
	name := strings.ToLower(strings.TrimPrefix(string(f.form), "a "))
	for _, a := range f.answers[max(0, len(f.answers)-12):] {
		name += fmt.Sprint("-", a.number)
	}
	f.path = y.Write(name+extension, text)
	return f
}

func (y *years) must(err error) {
	y.T.Helper()
	if err != nil {
		y.T.Fatal(err)
	}
}

package worksheet_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
	"github.com/driftaudit/driftaudit/internal/decision/worksheet"
)

var (
	accepted = decision.Answer{Decision: "accept", Owner: "équipe", Reason: `Needed; see "runbook", page 2`, Expires: "2027-03-31"}
	header   = []string{"ID", "Account", "Decision", "Owner", "Reason", "Expires", "Approver", "Ticket", "Digest"}
)

func parse(t *testing.T, name, content string) ([]decision.Decision, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return readFiles(path)
}

func readFiles(paths ...string) ([]decision.Decision, error) {
	decisions, _, err := files.Read(paths, nil)
	return decisions, err
}

func wantFault(t *testing.T, name, content, want string) {
	t.Helper()
	if _, err := parse(t, name, content); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200q:\n got %v\nwant %s", content, err, want)
	}
}

func sheetRow(m decision.Match, origin worksheet.Origin, prefilled, a decision.Answer) []string {
	id, digest := worksheet.IDAndDigest(m, origin, prefilled)
	return []string{id, "1.23E+11", a.Decision, a.Owner, a.Reason, a.Expires, a.Approver, a.Ticket, digest}
}

func sampleRows() [][]string {
	var none decision.Answer
	return [][]string{
		slices.Clone(header),
		sheetRow(decision.Match{PatternID: "p-1"}, worksheet.Blank, none, accepted),
		sheetRow(decision.Match{ID: "f-1"}, worksheet.Blank, none, none),
		sheetRow(decision.Match{ID: "f-2"}, worksheet.Copied, accepted, accepted),
		sheetRow(decision.Match{ID: "f-3"}, worksheet.Carried, accepted, none),
		sheetRow(decision.Match{Gap: "g-1"}, worksheet.Carried, accepted, accepted),
	}
}

func csvOf(rows [][]string, comma rune) string {
	var b strings.Builder
	w := csv.NewWriter(&b)
	w.Comma = comma
	_ = w.WriteAll(rows)
	return b.String()
}

// xlsxOf writes dates as date cells.
func xlsxOf(rows [][]string, date1904 bool) string {
	f := excelize.NewFile()
	defer f.Close()
	_ = f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904})
	_ = f.SetCellStr("Sheet1", "A1", "Notes")
	must(f.NewSheet("Renamed"))
	for y, row := range rows {
		for x, text := range row {
			var value any = text
			if day, err := time.Parse(time.DateOnly, text); err == nil {
				value = day
			}
			_ = f.SetCellValue("Renamed", must(excelize.CoordinatesToCellName(x+1, y+1)), value)
		}
	}
	_ = f.SetRowVisible("Renamed", 2, false)
	return must(f.WriteToBuffer()).String()
}

// withSheetXML replaces the XML of the table's sheet.
func withSheetXML(book string, edit func(string) string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		text := string(must(io.ReadAll(must(part.Open()))))
		if part.Name == "xl/worksheets/sheet2.xml" {
			text = edit(text)
		}
		must(io.WriteString(must(w.Create(part.Name)), text))
	}
	_ = w.Close()
	return out.String()
}

func eachCell(edit func(string) string) [][]string {
	rows := sampleRows()
	for _, row := range rows {
		for i := range row {
			row[i] = edit(row[i])
		}
	}
	return rows
}

func TestSheetsAsPeopleSaveThem(t *testing.T) {
	bound := []string{"v-1"}
	want := []decision.Decision{
		{Match: decision.Match{PatternID: "p-1"}, Answer: accepted, Sheet: &decision.Sheet{BoundTo: bound, Revision: 2}},
		{Match: decision.Match{ID: "f-3"}, Answer: decision.Answer{Decision: "withdraw"}, Sheet: &decision.Sheet{BoundTo: bound, Revision: 2}},
		{Match: decision.Match{Gap: "g-1"}, Answer: accepted, Sheet: &decision.Sheet{BoundTo: bound, Revision: 1, Prefilled: true}},
	}
	moved, sorted := sampleRows(), sampleRows()
	for _, row := range moved {
		slices.Reverse(row)
	}
	slices.Reverse(sorted[1:])
	titled := slices.Concat([][]string{{"Decision review"}, {""}}, sampleRows()[:3], [][]string{{"", ""}, header}, sampleRows()[3:], [][]string{{"Total: 5"}})
	plain := csvOf(sampleRows(), ',')
	saved := map[string]string{
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"no last break": strings.TrimSpace(plain),
		"sep line":      "sep=;\n" + csvOf(sampleRows(), ';'),
		"UTF-16, tabs":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csvOf(sampleRows(), '\t'))),
		"Windows-1252":  must(charmap.Windows1252.NewEncoder().String(csvOf(sampleRows(), ';'))),
		"split accents": strings.ReplaceAll(plain, "é", "e\u0301"),
		"local dates":   strings.ReplaceAll(plain, "2027-03-31", "31.03.2027"),
		"1904 dates":    xlsxOf(sampleRows(), true),
	}
	for name, rows := range map[string][][]string{
		"plain": sampleRows(), "columns moved": moved, "sorted": sorted, "titles and blanks": titled,
		"capitals": eachCell(strings.ToUpper),
		"spaces":   eachCell(func(s string) string { return " " + strings.ReplaceAll(s, " ", "\u00a0") + "\u200b\n" }),
	} {
		saved[name+" as CSV"], saved[name+" as xlsx"] = csvOf(rows, ','), xlsxOf(rows, false)
	}
	for name, content := range saved {
		got, err := parse(t, "decisions.dat", content)
		diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(decision.Source{}), cmp.Comparer(strings.EqualFold),
			cmpopts.SortSlices(func(a, b decision.Decision) bool { return a.Match.Target() < b.Match.Target() }))
		if err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestACopyThatLostCharactersIsStillUntouched(t *testing.T) {
	prefilled, saved := accepted, accepted
	prefilled.Reason, prefilled.Ticket, saved.Reason, saved.Ticket = "監査 é", "0042", "?? é", "42"
	if got, err := parse(t, "d.csv", csvOf([][]string{header, sheetRow(decision.Match{ID: "f-1"}, worksheet.Copied, prefilled, saved)}, ',')); len(got) > 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRowFaults(t *testing.T) {
	for want, edit := range map[string]func(row []string){
		"the row is filled in but has no decision":                               func(row []string) { row[2] = "" },
		`unknown decision "acept": did you mean`:                                 func(row []string) { row[2] = "Acept" },
		"an acceptance needs an owner":                                           func(row []string) { row[3] = " " },
		"reason holds the formula error":                                         func(row []string) { row[4] = "#NAME?" },
		`expires "04/05/2027" is ambiguous`:                                      func(row []string) { row[5] = "04/05/2027" },
		"the Digest cell is missing":                                             func(row []string) { row[8] = "" },
		"the Digest cell is missing, cut short":                                  func(row []string) { row[8] = row[8][:len(row[8])-1] },
		`the Digest cell is missing, cut short or does not belong with ID "f-9"`: func(row []string) { row[0] = "f-9" },
		"this decision was not made on this row": func(row []string) {
			copy(row, sheetRow(decision.Match{ID: "f-2"}, worksheet.Copied, accepted, decision.Answer{Decision: "withdraw"}))
		},
	} {
		rows := append([][]string{{"Two\nlines"}, {""}}, sampleRows()...)
		edit(rows[3])
		wantFault(t, "d.csv", csvOf(rows, ','), "d.csv row 4: "+want)
		wantFault(t, "d.xlsx", xlsxOf(rows, false), "d.xlsx row 4: "+want)
	}
}

func TestFileFaults(t *testing.T) {
	plain, book := csvOf(sampleRows(), ','), xlsxOf(sampleRows(), false)
	inSheet := func(xml string) string {
		return withSheetXML(book, func(s string) string { return strings.Replace(s, "</sheetData>", xml+"</sheetData>", 1) })
	}
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	must(w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	_ = w.Close()
	for _, c := range [][2]string{
		{strings.Replace(plain, "Digest", "Notes", 1), `row 1: no column is headed "Digest"`},
		{strings.Replace(plain, "Account", "owner", 1), `two columns are headed "Owner"`},
		{plain[:strings.Index(plain, "runbook")], "row 2: a quote is out of place or never closed"},
		{plain[:strings.Index(plain, "f-1")+5], "row 3 stops part of the way through"},
		{"ID,Decision,Comment\nF-1,revert,Soon\n", `no column is headed "Digest"`},
		{"ID,Decision,Owner,Reason\nF-1,revert,,\n", `no column is headed "Expires"`},
		{csvOf(sampleRows()[:1], ','), "headings but no rows"},
		{xlsxOf(sampleRows()[:1], false), "headings but no rows"},
		{csvOf(append(sampleRows()[1:], header), ','), "row 1 comes before the headings"},
		{plain[:len(plain)-5], "row 6: the Digest cell"},
		{plain + strings.Repeat("x\n", worksheet.MaxReadRows), "limit of 50000 rows"},
		{plain + strings.Repeat("x,", worksheet.MaxColumns+1), "limit of 200 columns"},
		{plain + strings.Repeat(",", 1<<16), "limit of 200 columns"},
		{"\xd0\xcf\x11\xe0", "password-protected"},
		{book[:len(book)/2], "damaged or cut short"},
		{withSheetXML(book, func(s string) string { return s[:strings.Index(s, `<row r="3"`)] }), "damaged or cut short"},
		{withSheetXML(book, func(string) string { return "" }), "ends early"},
		{xlsxOf([][]string{{"ID", "State"}}, false), "start from a bundle's decisions.xlsx"},
		{inSheet(`<row r="9"><c r="XFD9"><v>1</v></c></row>`), "row 9: more than the limit of 200 columns"},
		{inSheet(strings.Repeat("<row><c><v>1</v></c></row>", worksheet.MaxReadRows)), "limit of 50000 rows"},
		{inSheet(strings.Repeat("<a>", 100)), "nested deeper"},
		{bomb.String(), "256 MiB once unzipped"},
	} {
		wantFault(t, "d.csv", c[0], c[1])
	}
}

// Whatever is read without a fault must be fit to apply.
func checkRead(t *testing.T, content string) {
	got, err := parse(t, "d", content)
	if err != nil {
		if strings.ContainsAny(err.Error(), "\x1b\r\x00") {
			t.Errorf("a control character in %q", err)
		}
		return
	}
	for _, d := range got {
		_, dateErr := time.Parse(time.DateOnly, d.Expires)
		if d.Match.String() == "" || d.Decision == "" || d.Decision == decision.Accept && (d.Owner == "" || d.Reason == "" || dateErr != nil) {
			t.Errorf("read %+v", d)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(string(must(os.ReadFile("../yaml/testdata/sample.yaml"))))
	f.Add(csvOf(sampleRows(), ';'))
	f.Add(xlsxOf(sampleRows(), false))
	f.Fuzz(checkRead)
}

// The zip's checksums keep FuzzRead from reaching a sheet's XML.
func FuzzSheetXML(f *testing.F) {
	book := xlsxOf(sampleRows(), false)
	withSheetXML(book, func(s string) string { f.Add(s); return s })
	f.Fuzz(func(t *testing.T, xml string) {
		checkRead(t, withSheetXML(book, func(string) string { return xml }))
	})
}

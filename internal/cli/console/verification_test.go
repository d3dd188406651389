package console

import (
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/report"
)

func TestFilesThatWereOnlySummedAreNamedFirst(t *testing.T) {
	var out strings.Builder
	v := &bundle.Verification{Report: &report.Report{Run: report.Run{ToolVersion: "v1.0.0"}}, ChecksumOnly: []string{bundle.Workbook}}
	New(&out, false).Verification("q1", v, "v1.1.0")
	if want := "VERIFIED IN PART: q1\nDo not rely on report.xlsx, which driftaudit v1.0.0"; !strings.HasPrefix(out.String(), want) {
		t.Errorf("got:\n%s", &out)
	}
}

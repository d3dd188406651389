package sheet

import "github.com/xuri/excelize/v2"

// Bar is one labelled count in a chart.
type Bar struct {
	Label string
	Count int
	Tone  Tone
}

type chart struct {
	title string
	row   int // of the first bar, from 1
	bars  []Bar
}

const labelColumns = 2

// Chart lists the bars in the page's first three columns, and draws them
// across the rest.
func (p *Page) Chart(title string, bars []Bar) {
	p.charts = append(p.charts, chart{title, len(p.rows) + 1, bars})
	for _, bar := range bars {
		p.Row(Span{Cell: Text(bar.Label), Look: barLabel, Columns: labelColumns}, Span{Cell: Int(bar.Count), Look: barLabel, Columns: 1, Right: true})
	}
}

func (b *Book) drawChart(p *Page, c chart, heights []float64) {
	const pixelsPerCharacter, pixelsPerPoint, inset = 7, 4.0 / 3, 12
	var width, height float64
	for _, w := range p.widths[labelColumns+1:] {
		width += w * pixelsPerCharacter
	}
	for _, h := range heights[c.row-1:][:len(c.bars)] {
		height += h * pixelsPerPoint
	}
	column := func(n int) string {
		return quoteSheet(p.name) + cellName(n, c.row, true) + ":" + cellName(n, c.row+len(c.bars)-1, true)
	}
	font := excelize.Font{Family: fontFamily, Size: 9, Color: ink}
	series := excelize.ChartSeries{
		Categories: column(1), Values: column(labelColumns + 1),
		DataLabel: excelize.ChartDataLabel{Font: font}, DataLabelPosition: excelize.ChartDataLabelsPositionOutsideEnd,
	}
	for i, bar := range c.bars {
		series.DataPoint = append(series.DataPoint, excelize.ChartDataPoint{Index: i, Fill: solid(tones[bar.Tone].bar)})
	}
	b.check(b.file.AddChart(p.name, cellName(labelColumns+2, c.row), &excelize.Chart{
		Type:      excelize.Bar,
		Series:    []excelize.ChartSeries{series},
		Format:    excelize.GraphicOptions{AltText: c.title, OffsetX: inset},
		Dimension: excelize.ChartDimension{Width: uint(width - 2*inset), Height: uint(height)},
		Legend:    excelize.ChartLegend{Position: "none"},
		XAxis:     excelize.ChartAxis{ReverseOrder: true, Font: font},
		YAxis:     excelize.ChartAxis{None: true, Minimum: new(0.0)},
		PlotArea:  excelize.ChartPlotArea{ShowVal: true},
		Border:    excelize.LineOptions{Type: excelize.LineNone},
		GapWidth:  new(uint(45)),
	}))
}

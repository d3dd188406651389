package xlsx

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

// Chart lists the bars in the page's first three columns, and draws their
// shares of the whole across the rest.
func (p *Page) Chart(title string, bars []Bar) {
	p.charts = append(p.charts, chart{title, len(p.rows) + 1, bars})
	for _, bar := range bars {
		p.Row(Span{Cell: Text(bar.Label), Look: barLabel, Columns: labelColumns}, Span{Cell: Int(bar.Count), Look: barLabel, Columns: 1, Right: true})
	}
}

// drawChart stacks a series for each bar, since excelize colours only whole series.
func (b *Book) drawChart(p *Page, c chart, heights []float64) {
	const pixelsPerCharacter, pixelsPerPoint, inset = 8, 1.2, 12
	var width, height float64
	for _, w := range p.widths[labelColumns+1:] {
		width += w * pixelsPerCharacter
	}
	var series []excelize.ChartSeries
	for i, bar := range c.bars {
		row := c.row + i
		// excelize places a chart by row heights, and does not see streamed ones.
		b.check(b.file.SetRowHeight(p.name, row, heights[row-1]))
		height += heights[row-1] * pixelsPerPoint
		series = append(series, excelize.ChartSeries{
			Name:       quoteSheet(p.name) + cellName(1, row, true),
			Categories: quoteSheet(p.name) + cellName(1, c.row, true),
			Values:     quoteSheet(p.name) + cellName(labelColumns+1, row, true),
			Fill:       solid(tones[bar.Tone].bar),
		})
	}
	b.check(b.file.AddChart(p.name, cellName(labelColumns+2, c.row), &excelize.Chart{
		Type:       excelize.BarPercentStacked,
		Series:     series,
		VaryColors: new(false),
		Format:     excelize.GraphicOptions{AltText: c.title, OffsetX: inset},
		Dimension:  excelize.ChartDimension{Width: uint(width - 2*inset), Height: uint(height)},
		Legend:     excelize.ChartLegend{Position: "bottom", Font: &excelize.Font{Family: fontFamily, Size: 9, Color: textColour}},
		XAxis:      excelize.ChartAxis{None: true},
		YAxis:      excelize.ChartAxis{Font: excelize.Font{Family: fontFamily, Size: 8, Color: textColour}, Minimum: new(0.0)},
		Border:     excelize.LineOptions{Type: excelize.LineNone},
		GapWidth:   new(uint(20)),
	}))
}

package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/mitchellh/go-wordwrap"

	"tensile/internal/words"
	"tensile/study/finding"
)

// A Terminal is where text is shown. The zero value is a file or a pipe.
type Terminal struct {
	Width  int // 0 leaves lines whole
	Colour bool
}

var leads = map[finding.Level]string{finding.Warning: "Warning: ", finding.Advice: "Advice: ", finding.Note: "Note: "}

// Brief writes the answer with its tables, the best advice and one caveat. It is for a page that was saved at path.
func (p *Page) Brief(to Terminal, path string) string {
	text := p.text(to, p.Findings.Brief(), InTerminal) + Whereabouts(path)
	if more := len(p.Findings.At(finding.Warning)) - 1; more > 0 {
		text += "It has " + words.Count(more, "more warning") + ", which --verbose prints too.\n"
	}
	return text
}

// Whereabouts says where the page is.
func Whereabouts(path string) string { return "\nReport: " + words.Plain(path) + "\n" }

// Text writes every finding, and the tables that lead the page.
func (p *Page) Text(to Terminal) string { return p.text(to, p.Findings, AboveCharts) }

func (p *Page) text(to Terminal, findings finding.List, least Prominence) string {
	const widest = 110
	colours := map[finding.Level]text.Color{
		finding.Answer:  text.Bold,
		finding.Warning: text.FgYellow,
		finding.Advice:  text.FgCyan,
		finding.Detail:  text.Reset,
		finding.Note:    text.Faint,
	}
	var answer, rest strings.Builder
	for _, f := range findings {
		line := leads[f.Level] + words.Plain(f.Text)
		if to.Width > 0 {
			line = wordwrap.WrapString(line, uint(min(to.Width, widest)))
		}
		if to.Colour {
			line = colours[f.Level].EscapeSeq() + line + text.EscapeReset
		}
		if f.Level == finding.Answer {
			answer.WriteString(line + "\n")
		} else {
			rest.WriteString(line + "\n")
		}
	}
	blocks := []string{answer.String()}
	for _, t := range p.Tables {
		if t.Prominence >= least {
			blocks = append(blocks, t.Text())
		}
	}
	return strings.TrimRight(strings.Join(append(blocks, rest.String()), "\n"), "\n") + "\n"
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

// Text writes the table in aligned columns.
func (t *Table) Text() string {
	w := t.writer(func(cell string) string { return cell })
	w.Style().Options = table.OptionsNoBordersAndSeparators
	w.Style().Format.Header = text.FormatDefault
	w.Style().Box.PaddingLeft, w.Style().Box.PaddingRight = "", "  "
	return trailingSpace.ReplaceAllString(w.Render(), "") + "\n"
}

func (t *Table) writer(escape func(string) string) table.Writer {
	row := func(cells []string) (r table.Row) {
		for _, cell := range cells {
			r = append(r, escape(words.Plain(cell)))
		}
		return r
	}
	w := table.NewWriter()
	var titles []string
	for _, c := range t.Columns {
		titles = append(titles, c.Title)
	}
	w.AppendHeader(row(titles))
	for _, cells := range t.Rows {
		w.AppendRow(row(cells))
	}
	var configs []table.ColumnConfig
	for i, c := range t.Columns {
		if c.IsFigure {
			configs = append(configs, table.ColumnConfig{
				Number:      i + 1,
				Align:       text.AlignRight,
				AlignHeader: text.AlignRight,
			})
		}
	}
	w.SetColumnConfigs(configs)
	w.SetCaption("%s", t.Caption())
	return w
}

// markup is what Markdown, or a site that shows it, could take for more than text.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>&#@~$!]|\\b_|_\\b|://|^[-+=]")

func escapeMarkdown(s string) string { return markup.ReplaceAllString(words.Plain(s), `\$0`) }

// Markdown writes the answer for a pipeline's summary page.
func (p *Page) Markdown() []byte {
	out := fmt.Appendf(nil, "## %s\n\n%s\n\n", escapeMarkdown(p.Title), escapeMarkdown(p.Subtitle))
	for _, f := range p.Findings {
		out = fmt.Appendf(out, "- %s\n", escapeMarkdown(leads[f.Level]+f.Text))
	}
	for _, t := range p.Tables {
		if t.Leads() || t.Verdict {
			out = fmt.Appendf(out, "\n### %s\n\n%s\n",
				escapeMarkdown(t.Title), t.writer(escapeMarkdown).RenderMarkdown())
		}
	}
	return out
}

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"formwork/internal/analysis/explain"
	"formwork/internal/diag"
	"formwork/internal/stack"
)

// screen is stdout or stderr. Whatever passes through it is made printable, so only
// a styled value, which users' text never is, can send a terminal an escape.
type screen struct {
	w        io.Writer
	terminal bool
	coloured bool
	// err is the first write that failed.
	err error
	// aim is for the aws commands in findings.
	aim *explain.Aim
}

func (a *app) newScreen(w io.Writer) *screen {
	terminal := isTerminal(w) && a.getenv("TERM") != "dumb"
	return &screen{w: w, aim: &a.aim, terminal: terminal, coloured: terminal && a.getenv("NO_COLOR") == ""}
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func (s *screen) size() (columns, rows int) {
	if file, isFile := s.w.(*os.File); isFile {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns, rows
		}
	}
	return 80, 24
}

// style is an SGR parameter.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// styled is text with a style: a cell of a table, or an argument of [screen.line].
type styled struct {
	style style
	text  string
}

func (s style) of(text string) styled { return styled{s, text} }

func statusStyle(status stack.Status) style {
	switch {
	case status.IsFailure():
		return red
	case strings.Contains(string(status), "ROLLBACK"):
		return yellow
	case status.IsSuccess():
		return green
	}
	return cyan
}

func statusOf(status stack.Status) styled { return statusStyle(status).of(string(status)) }

func (s *screen) paint(t styled) string {
	text := diag.Printable(t.text)
	if !s.coloured || t.style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(t.style) + "m" + text + "\x1b[0m"
}

// write sends text as it is.
func (s *screen) write(text string) {
	if _, err := io.WriteString(s.w, text); s.err == nil {
		s.err = err
	}
}

func (s *screen) sprintf(format string, args ...any) string {
	for i, arg := range args {
		switch arg := arg.(type) {
		case styled:
			args[i] = s.paint(arg)
		case int:
		default:
			args[i] = diag.Printable(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, args...)
}

// line prints a line. Its arguments are ints for %d, and styled or anything else for %s.
func (s *screen) line(format string, args ...any) { s.write(s.sprintf(format, args...) + "\n") }

// document prints a file's content: exactly, unless a terminal would obey it.
func (s *screen) document(text string) {
	if isTerminal(s.w) {
		text = diag.Printable(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	s.write(text)
}

func (s *screen) printJSON(view any) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(view); err != nil {
		s.err = err
	}
	s.document(text.String())
}

// table prints rows in aligned columns. A cell's further lines line up under its first.
func (s *screen) table(margin string, rows [][]styled) {
	widths := widen(nil, rows)
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(s.row(margin, widths, row) + "\n")
	}
	s.write(text.String())
}

// widen returns column widths that also fit more rows.
func widen(widths []int, rows [][]styled) []int {
	for _, row := range rows {
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		for i, cell := range row {
			const widest = 60 // one long cell must not push the rest off the screen
			widths[i] = max(widths[i], min(utf8.RuneCountInString(cell.text), widest))
		}
	}
	return widths
}

// row pads cells to their columns' widths. A column of no width is left out.
func (s *screen) row(margin string, widths []int, cells []styled) string {
	line, used, padding := margin, len(margin), 0
	for i, cell := range cells {
		length := utf8.RuneCountInString(cell.text)
		if length > 0 {
			cell.text = strings.ReplaceAll(strings.TrimRight(cell.text, "\n"), "\n", "\n"+strings.Repeat(" ", used))
			line, padding = line+strings.Repeat(" ", padding)+s.paint(cell), 0
		}
		if width := max(widths[i], length); width > 0 {
			padding, used = padding+width-length+2, used+width+2
		}
	}
	return line
}

// section prints a table under a heading, unless it is empty.
func (s *screen) section(heading string, rows [][]styled) {
	if len(rows) > 0 {
		s.line("\n%s", bold.of(heading))
		s.table("  ", rows)
	}
}

func (s *screen) palette() diag.Palette {
	styles := map[diag.Severity]style{diag.SeverityError: red, diag.SeverityWarning: yellow, diag.SeverityNote: cyan}
	return diag.Palette{
		Severity: func(severity diag.Severity, text string) string { return s.paint(styles[severity].of(text)) },
		Faint:    func(text string) string { return s.paint(faint.of(text)) },
	}
}

func (s *screen) printFindings(findings diag.Findings) {
	for _, finding := range findings.Grouped() {
		s.write(s.render(finding) + "\n")
	}
}

// printBelow prints findings under other text.
func (s *screen) printBelow(findings diag.Findings) {
	for _, finding := range findings.Grouped() {
		s.write("\n" + s.render(finding))
	}
}

func (s *screen) render(finding diag.Finding) string {
	if finding.Fix != nil {
		finding.Fix = &diag.Fix{Message: finding.Fix.Message, Snippet: s.aim.Direct(finding.Fix.Snippet)}
	}
	return s.palette().Render(finding)
}

func (s *screen) printError(err error) {
	refusal := diag.AsError(err)
	if refusal != nil {
		s.printFindings(refusal.Findings)
	}
	if refusal == nil || !refusal.Findings.HasErrors() {
		s.line("%s %s", red.of("error:"), strings.TrimSpace(err.Error()))
	}
}

// counted returns "1 resource" or "2 resources".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

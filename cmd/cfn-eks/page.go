package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// page collects output. Text from templates and AWS goes through printable.
type page struct {
	strings.Builder
	colour bool
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
)

func (c *cli) page() *page { return &page{colour: c.terminal && os.Getenv("NO_COLOR") == ""} }

// put adds text in a style.
func (p *page) put(s style, format string, args ...any) *page {
	text := printable(fmt.Sprintf(format, args...))
	if p.colour && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	p.WriteString(text)
	return p
}

func (p *page) end() { p.WriteByte('\n') }

func (p *page) line(s style, format string, args ...any) { p.put(s, format, args...).end() }

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// printable spells out what a terminal would act on, such as escapes and line breaks.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// about words a typical duration.
func about(seconds int) string {
	switch {
	case seconds == 0:
		return "at once"
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	}
	return fmt.Sprintf("%d min", (seconds+30)/60)
}

// clock writes minutes and seconds.
func clock(d time.Duration) string {
	seconds := int(max(d, 0).Round(time.Second).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

package cli

import (
	"bufio"
	"context"
	"strings"

	"formwork/internal/control"
	"formwork/internal/diag"
	"formwork/internal/explain"
)

// askAbout gets consent to lose data.
func (a *app) askAbout(ctx context.Context, losses []explain.Loss) (control.Consent, error) {
	a.printLosses(losses)
	return control.Consent{Losses: losses}, a.confirm(ctx, "Go on?")
}

func (a *app) printLosses(losses []explain.Loss) {
	a.log.line("%s", yellow.of("This loses the data in "+counted(len(losses), "resource")+":"))
	var rows [][]styled
	for _, loss := range losses {
		rows = append(rows, []styled{bold.of(loss.Resource), faint.of(loss.Type), plain.of(loss.Fate)})
	}
	a.log.table("  ", rows)
}

// confirm asks a question, and returns a refusal unless the answer is yes. A script cannot answer it.
func (a *app) confirm(ctx context.Context, question string) error {
	if !isTerminal(a.Stdin) || !isTerminal(a.Stderr) {
		return diag.Invalid("nothing was changed, since there is no terminal to ask on; pass --yes to go on")
	}
	a.log.write(a.log.sprintf("%s [y/N] ", bold.of(question)))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.Stdin).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		a.log.line("\nNothing was changed.")
		return exitInterrupted
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return diag.Invalid("declined; nothing was changed")
		}
		a.log.line("")
		return nil
	}
}

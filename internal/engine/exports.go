package engine

import (
	"iter"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/plan"
	"formwork/internal/stack"
	"formwork/internal/store"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// Exports returns a scope's exports, by name.
func (e *Engine) Exports(scope aws.Scope) ([]stack.Export, error) {
	return store.List[stack.Export](e.config.Store, exportsBucket(scope))
}

// EachExport visits a scope's exports by name, from a name on. An error is the last thing that it yields.
func (e *Engine) EachExport(scope aws.Scope, from string) iter.Seq2[stack.Export, error] {
	return store.Each[stack.Export](e.config.Store, exportsBucket(scope), store.Range{From: from})
}

// Importers returns the names of the stacks that import an export.
func (e *Engine) Importers(scope aws.Scope, export string) ([]string, error) {
	return store.List[string](e.config.Store, importsBucket(scope, export))
}

func importsOf(revision stack.Revision) []string {
	var names []string
	for _, answer := range revision.Answers {
		if answer.Lookup.Kind == eval.LookupExport {
			names = append(names, answer.Lookup.Name)
		}
	}
	return names
}

// setImports makes a stack lock exactly these exports.
func (e *Engine) setImports(s *liveStack, names []string) {
	for _, name := range s.Imports {
		e.write(store.Delete(key(importsBucket(s.Scope, name), s.Name)))
	}
	s.Imports = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range s.Imports {
		e.write(store.Put(key(importsBucket(s.Scope, name), s.Name), s.Name))
	}
	e.saveStack(s)
}

func (e *Engine) exporter(scope aws.Scope, name string) (stackID string, err error) {
	export, _, err := store.Get[stack.Export](e.config.Store, key(exportsBucket(scope), name))
	return export.StackID, err
}

// checkExports refuses outputs that take another stack's export, or that change or
// drop one in use. A value that is not known yet passes for now.
func (p *pass) checkExports(s *liveStack, outputs []eval.Output) (*refusal, error) {
	findings, err := p.checkExportNames(s.Stack, p.revision.Target, outputs)
	if refused := refusalOf(findings); refused != nil || err != nil {
		return refused, err
	}
	return p.checkExportsInUse(s, outputs, "Update")
}

func (e *Engine) checkExportNames(s stack.Stack, target *plan.Target, outputs []eval.Output) (findings diag.Findings, _ error) {
	for i, output := range outputs {
		if output.ExportName == "" {
			continue
		}
		owner, err := e.exporter(s.Scope, output.ExportName)
		if err != nil {
			return nil, err
		}
		at := target.Template.Document.Get("Outputs", output.Key, "Export", "Name").Range()
		if _, name, _ := stack.ParseARN(owner); owner != "" && owner != s.ID {
			findings.Add(diag.Errorf(CodeExport, at, "the stack %s already exports %s", name, output.ExportName).
				WithAWS("Export with name %s is already exported by stack %s", output.ExportName, name).
				WithFix(`make the name unique, for example with !Sub "${AWS::StackName}-%s"`, output.Key))
		}
		if slices.ContainsFunc(outputs[:i], func(earlier eval.Output) bool { return earlier.ExportName == output.ExportName }) {
			findings.Add(diag.Errorf(CodeExport, at, "two outputs export %s", output.ExportName).
				WithAWS("The Outputs section contains duplicate Export names: [%s]. Specify a unique name for each export.", output.ExportName))
		}
	}
	return findings, nil
}

func (p *pass) checkExportsInUse(s *liveStack, outputs []eval.Output, operation string) (*refusal, error) {
	var findings diag.Findings
	for _, old := range s.Outputs {
		i := slices.IndexFunc(outputs, func(output eval.Output) bool { return output.ExportName == old.ExportName })
		if old.ExportName == "" || i >= 0 && (outputs[i].Value.HasUnknown() || value.Equal(outputs[i].Value, old.Value)) {
			continue
		}
		importers, err := p.Importers(s.Scope, old.ExportName)
		if err != nil {
			return nil, err
		}
		if importers = slices.DeleteFunc(importers, func(name string) bool { return name == s.Name }); len(importers) == 0 {
			continue
		}
		verb, at, users := "delete", diag.Range{}, strings.Join(importers, ", ")
		if i >= 0 {
			verb, at = "update", outputs[i].Value.Range()
		}
		findings.Add(diag.Errorf(CodeExport, at, "cannot %s the export %s while %s imports it", verb, old.ExportName, users).
			WithAWS("%s canceled. Cannot %s export %s as it is in use by %s.", operation, verb, old.ExportName, users).
			WithFix("first delete %s, or deploy it without the Fn::ImportValue (Fn::GetStackOutput reads an output without locking it)", users))
	}
	return refusalOf(findings), nil
}

// setOutputs publishes a stack's outputs and exports.
func (p *pass) setOutputs(s *liveStack, outputs []eval.Output) error {
	if err := p.withdrawExports(s); err != nil {
		return err
	}
	s.Outputs = nil
	for _, output := range outputs {
		if output.Value = value.Detached(output.Value); !output.Value.IsScalar() {
			continue
		}
		if s.Outputs = append(s.Outputs, output); output.ExportName == "" {
			continue
		}
		// Another stack may have taken the name before a rollback came to restore it.
		owner, err := p.exporter(s.Scope, output.ExportName)
		if err != nil {
			return err
		}
		if owner == "" || owner == s.ID {
			p.write(store.Put(key(exportsBucket(s.Scope), output.ExportName), stack.Export{Name: output.ExportName, Value: output.Value, StackID: s.ID}))
		}
	}
	return nil
}

func (p *pass) withdrawExports(s *liveStack) error {
	for _, output := range s.Outputs {
		if output.ExportName == "" {
			continue
		}
		owner, err := p.exporter(s.Scope, output.ExportName)
		if err != nil {
			return err
		}
		if owner == s.ID {
			p.write(store.Delete(key(exportsBucket(s.Scope), output.ExportName)))
		}
	}
	return nil
}

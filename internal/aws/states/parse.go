package states

import (
	"slices"
	"unicode/utf8"

	"formwork/internal/aws/jsontext"
	"formwork/internal/diag"
	"formwork/internal/value"
)

const (
	maxNameLength = 80
	maxSeconds    = 99_999_999
)

var types = []string{"Pass", "Task", "Choice", "Wait", "Succeed", "Fail", "Parallel", "Map"}

type parser struct {
	problems []Problem
	// machineLanguage is what every state inherits, also inside one that has another.
	machineLanguage Language
	names           map[string]*State
	labels          map[string]bool
	// exits are the transitions of the state being read.
	exits []node
}

// Parse reads the definition of a standard or an express machine. The machine is fit to run only if there are no problems.
func Parse(definition string, isExpress bool) (Machine, []Problem) {
	p := &parser{names: map[string]*State{}, labels: map[string]bool{}}
	root := node{scope: scope{p, JSONPath, isExpress}}
	first, _, err := jsontext.Cut(definition)
	if err == nil {
		root.Value, err = value.ParseSource(&diag.File{Text: first}, func(_, second value.Entry) {
			if slices.Contains(types, second.Value.Get("Type").Text()) {
				root.report(DuplicateName, "two states are named %s", second.Key)
			}
		})
	}
	if err != nil {
		root.report(NotJSON, "%v", err)
		return Machine{}, p.problems
	}
	o := root.object()
	o.readLanguage()
	p.machineLanguage = o.language
	o.field("Version")
	machine := Machine{o.graph(), o.field("TimeoutSeconds").scalar(whole(0, maxSeconds)), p.names}
	o.finish("a state machine")
	return machine, p.problems
}

func (o *object) readLanguage() {
	field := o.field("QueryLanguage")
	switch given := Language(field.among(string(JSONPath), string(JSONata))); {
	case given == JSONPath && o.machineLanguage == JSONata:
		field.report(WrongLanguage, "no state can use JSONPath in a machine that uses JSONata")
		field.quote(1, "'QueryLanguage' can not be 'JSONPath' if set to 'JSONata' for whole state machine")
		o.language = JSONPath
	case given == JSONPath, given == JSONata:
		o.language = given
	}
}

// transition reads the name of a state that the current one leads to.
func (n node) transition() string {
	if n.is(value.KindString, "the name of a state") {
		n.exits = append(n.exits, n)
	}
	return n.Text()
}

func (o *object) graph() Graph {
	outer, before := o.exits, len(o.problems)
	defer func() { o.exits = outer }()
	o.exits = nil
	g, all := Graph{StartAt: o.required("StartAt").transition()}, o.required("States")
	if !all.is(value.KindMap, "an object") {
		return g
	}
	start, exits := o.exits, map[string][]node{}
	for _, entry := range all.Entries() {
		o.exits = nil
		g.States = append(g.States, node{entry.Value, all.path.Child(entry.Key), all.scope}.state(entry.Key))
		exits[entry.Key] = o.exits
	}
	// Any other mistake may have hidden a transition.
	if len(o.problems) == before {
		all.checkTransitions(g, start, exits)
	}
	return g
}

func (n node) checkTransitions(g Graph, start []node, exits map[string][]node) {
	reached, before := map[string]bool{}, len(n.problems)
	for queue := start; len(queue) > 0; queue = queue[1:] {
		name := queue[0].Text()
		if next, exists := exits[name]; !exists {
			queue[0].report(MissingTarget, "no state beside it is named %s", name)
		} else if !reached[name] {
			reached[name], queue = true, append(queue, next...)
		}
	}
	if len(n.problems) > before {
		return
	}
	for _, state := range g.States {
		if !reached[state.Name] {
			node{path: n.path.Child(state.Name), scope: n.scope}.report(Unreachable, "nothing leads from StartAt to this state")
		}
	}
	if !slices.ContainsFunc(g.States, func(s *State) bool { return s.Next == "" && s.Type != Choice }) {
		n.report(NoEnd, "no state is a Succeed or a Fail, or has End: true")
	}
}

func (n node) state(name string) *State {
	if length := utf8.RuneCountInString(name); length == 0 || length > maxNameLength {
		n.report(BadName, "its name has %d characters, and must have 1 to %d", length, maxNameLength)
	}
	if n.names[name] != nil {
		n.report(DuplicateName, "two states are named %s", name)
	}
	n.language = n.machineLanguage
	o := n.object()
	o.readLanguage()
	s := &State{Name: name, Type: Type(o.required("Type").among(types...)), Language: o.language}
	if n.names[name] = s; !slices.Contains(types, string(s.Type)) {
		return s
	}
	o.readFlow(s)
	o.readOwnFields(s)
	o.finish("a " + string(s.Type) + " state")
	return s
}

// readFlow reads the fields that several types have.
func (o *object) readFlow(s *State) {
	if s.Type == Fail {
		return
	}
	visible := source(0)
	if s.Type == Task || s.Type == Parallel || s.Type == Map {
		visible = result
		s.ResultSelector = o.only(JSONPath, "ResultSelector").template(0)
		s.Retry, s.Catch = o.field("Retry").retriers(), o.field("Catch").catchers()
	}
	if visible == result || s.Type == Pass {
		s.ResultPath = o.only(JSONPath, "ResultPath").resultPath()
	}
	s.InputPath, s.OutputPath = o.only(JSONPath, "InputPath").selectionOrNull(), o.only(JSONPath, "OutputPath").selectionOrNull()
	s.Output = o.only(JSONata, "Output").template(visible)
	if s.Type != Succeed {
		s.Assign = o.field("Assign").assignments(visible)
	}
	if s.Type != Succeed && s.Type != Choice {
		s.Next = o.next()
	}
}

func (o *object) next() string {
	next, end := o.field("Next"), o.field("End")
	switch {
	case !end.IsAbsent() && !end.is(value.KindBool, "true, without quotes"):
	case next.IsAbsent() && !end.IsTrue():
		o.report(MissingField, "it needs Next, or End: true")
	case !next.IsAbsent() && end.IsTrue():
		o.report(ExclusiveFields, "it cannot have both Next and End")
	}
	return next.transition()
}

func (o *object) readOwnFields(s *State) {
	switch s.Type {
	case Pass:
		s.Result, s.Arguments = o.only(JSONPath, "Result").Value, o.only(JSONPath, "Parameters").template(0)
	case Task:
		o.readTask(s)
	case Choice:
		for _, item := range o.required("Choices").someItems() {
			s.Choices = append(s.Choices, item.choice())
		}
		s.Next = o.field("Default").transition()
	case Wait:
		s.Seconds = o.orPath("Seconds", whole(0, maxSeconds), node.selection)
		s.Timestamp = o.orPath("Timestamp", node.timestamp, node.selection)
		if (o.Has("Seconds") || o.Has("SecondsPath")) == (o.Has("Timestamp") || o.Has("TimestampPath")) {
			o.exactlyOne("Seconds", "SecondsPath", "Timestamp", "TimestampPath")
		}
	case Fail:
		isText := func(n node) { n.text() }
		s.Error, s.Cause = o.orPath("Error", isText, node.dynamic), o.orPath("Cause", isText, node.dynamic)
	case Parallel:
		s.Arguments = o.arguments().template(0)
		for _, item := range o.required("Branches").someItems() {
			branch := item.object()
			branch.field("QueryLanguage")
			s.Branches = append(s.Branches, branch.graph())
			branch.finish("a branch")
		}
	case Map:
		o.readMap(s)
	}
}

func (o *object) arguments() node {
	parameters, arguments := o.only(JSONPath, "Parameters"), o.only(JSONata, "Arguments")
	if o.language == JSONata {
		return arguments
	}
	return parameters
}

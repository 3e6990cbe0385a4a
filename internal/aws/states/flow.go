package states

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"formwork/internal/value"
)

// The built-in errors that formwork raises.
const (
	RuntimeError      = "States.Runtime"
	QueryError        = "States.QueryEvaluationError"
	TimeoutError      = "States.Timeout"
	TaskError         = "States.TaskFailed"
	ThresholdError    = "States.ExceedToleratedFailureThreshold"
	ItemReaderError   = "States.ItemReaderFailed"
	ResultWriterError = "States.ResultWriterFailed"

	heartbeatError  = "States.HeartbeatTimeout"
	dataLimitError  = "States.DataLimitExceeded"
	resultPathError = "States.ResultPathMatchFailure"
	noChoiceError   = "States.NoChoiceMatched"
)

// Failure is an error of the language's, which a retrier or a catcher may handle.
type Failure struct {
	Name  string `json:"name,omitempty"`
	Cause string `json:"cause,omitempty"`
	// IsHeartbeat marks a timeout for want of a heartbeat.
	IsHeartbeat bool `json:"heartbeat,omitempty"`
}

func (f Failure) matches(names []string) bool {
	return f.Name != RuntimeError && slices.ContainsFunc(names, func(name string) bool {
		isWild := name == anyError || name == TaskError && f.Name != TimeoutError
		return name == f.Name || name == heartbeatError && f.IsHeartbeat || isWild && f.Name != dataLimitError
	})
}

// Output returns what a catcher passes on.
func (f Failure) Output() value.Value {
	orNull := func(text string) value.Value {
		if text == "" {
			return value.Null()
		}
		return value.String(text)
	}
	return value.Map(value.Pair("Error", orNull(f.Name)), value.Pair("Cause", orNull(f.Cause)))
}

// Transition is how a state is left. Without a Next it ends its graph.
type Transition struct {
	Next string
	// Assigned is a map of the variables that get new values.
	Output, Assigned value.Value
}

// Pass leaves a Pass, Choice, Wait or Succeed state, none of which has a result from outside.
func (v *Visit) Pass() Transition {
	next, output, assign, result := v.Next, v.Output, v.Assign, v.Effective()
	switch v.Type {
	case Pass:
		result = v.Result.Or(v.Payload())
	case Choice:
		if i := slices.IndexFunc(v.Choices, v.holds); i >= 0 {
			next, output, assign = v.Choices[i].Next, v.Choices[i].Output, v.Choices[i].Assign
		} else if next == "" {
			v.fail(noChoiceError, "No choice rule matched, and the state has no Default.")
		}
	default:
	}
	return v.leave(next, output, assign, data{root: result}, v.narrow("OutputPath", v.OutputPath, v.place(v.ResultPath, result)))
}

// Finish leaves a Task, Parallel or Map state with its result.
func (v *Visit) Finish(result value.Value) Transition {
	if v.Type == Task {
		v.Bounded(result)
	}
	d := data{root: result, result: result}
	selected := v.field("ResultSelector", v.ResultSelector, d).Or(result)
	return v.leave(v.Next, v.Output, v.Assign, d, v.narrow("OutputPath", v.OutputPath, v.place(v.ResultPath, selected)))
}

// place applies a ResultPath.
func (v *Visit) place(path Expression, result value.Value) value.Value {
	if path.Form == Literal { // null
		return v.Input
	}
	placed, err := path.Path.Put(v.Input, result)
	if err != nil {
		v.fail(resultPathError, "Unable to apply ResultPath '%s' to input '%.1000s'", path.Path.Text, v.Input.JSON())
	}
	return placed
}

func (v *Visit) leave(next string, output, assign Expression, d data, usual value.Value) Transition {
	t := Transition{next, v.Bounded(v.field("Output", output, d).Or(usual)), v.Bounded(v.field("Assign", assign, d))}
	if !t.Assigned.IsAbsent() && !t.Assigned.IsMap() {
		v.Refuse("The field 'Assign' must be an object.")
	} else if t.Assigned.Len() > 0 && v.Variables.Merge(t.Assigned).Size() > maxVariables {
		v.fail(dataLimitError, "The variables take more than %d MB.", maxVariables>>20)
	}
	return t
}

// Retried returns how long to wait before another attempt after a failure, if there is to be one.
// Of the retries that each retrier has made it returns a new count.
func (v *Visit) Retried(f Failure, made []int) (_ time.Duration, _ []int, isRetried bool) {
	i := slices.IndexFunc(v.Retry, func(r Retrier) bool { return f.matches(r.ErrorEquals) })
	if i < 0 {
		return 0, made, false
	}
	r, counts := v.Retry[i], make([]int, len(v.Retry))
	if copy(counts, made); counts[i] >= v.Whole("MaxAttempts", r.MaxAttempts, 3, 0) {
		return 0, made, false
	}
	growth := math.Pow(v.Number("BackoffRate", r.BackoffRate, 2, 1, math.MaxFloat64), float64(counts[i]))
	seconds := min(float64(v.Whole("IntervalSeconds", r.IntervalSeconds, 1, 1))*growth, float64(v.Whole("MaxDelaySeconds", r.MaxDelaySeconds, maxSeconds, 1)))
	if counts[i]++; r.HasJitter {
		seconds *= rand.Float64()
	}
	return time.Duration(seconds * float64(time.Second)), counts, v.Failure == nil
}

// Caught leaves the state by the catcher of a failure. If it has none, that becomes the visit's.
func (v *Visit) Caught(f Failure) Transition {
	for _, c := range v.Catch {
		if output := f.Output(); f.matches(c.ErrorEquals) {
			return v.leave(c.Next, c.Output, c.Assign, data{root: output, errorOutput: output}, v.place(c.ResultPath, output))
		}
	}
	if v.Failure == nil {
		v.Failure = &f
	}
	return Transition{}
}

package cloud

import (
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/value"
)

// WorkflowNote is what Step Functions keeps of a state machine or a version.
type WorkflowNote struct {
	// Fetched is the definition that was read from S3, before substitutions.
	Fetched string `json:"fetched,omitempty"`
	// IsRevised says that the machine has been updated.
	IsRevised bool `json:"revised,omitempty"`
	// Published is, for a version, the machine's model at that time.
	Published value.Value `json:"published,omitzero"`
}

// ExecutionNote is an execution of a state machine. Its row's id is its ARN.
type ExecutionNote struct {
	// Key is the id of its first thread, and names its history. Unlike an ARN it is never used again.
	Key  string `json:"key"`
	Name string `json:"name"`
	// Machine, Version, Alias and Role are ARNs, and Definition is the id of a row that has its text.
	Machine    string `json:"machine"`
	Version    string `json:"version,omitempty"`
	Alias      string `json:"alias,omitempty"`
	Role       string `json:"role"`
	Definition string `json:"definition"`
	IsExpress  bool   `json:"express,omitempty"`
	// Logging is the machine's LoggingConfiguration.
	Logging value.Value `json:"logging,omitzero"`
	// MapRun is the ARN of the distributed Map's run that it is a part of.
	MapRun string `json:"mapRun,omitempty"`
	// Waiter is the thread that waits for its end, in the account WaiterAccount. IsAwaited says that a call does.
	Waiter        string `json:"waiter,omitempty"`
	WaiterAccount string `json:"waiterAccount,omitempty"`
	IsAwaited     bool   `json:"awaited,omitempty"`

	Status string `json:"status"`
	// Input is the text as it was given, and Data what that says.
	Input   string         `json:"input"`
	Data    value.Value    `json:"data"`
	Output  string         `json:"output,omitempty"`
	Failure states.Failure `json:"failure,omitzero"`
	Stopped time.Time      `json:"stopped,omitzero"`
}

// ThreadNote is how far an execution, a branch or an iteration has come.
type ThreadNote struct {
	Execution string `json:"execution"`
	// Parent is the thread whose Parallel or Map state made it, Index its place there, and Items how many items it has.
	Parent string `json:"parent,omitempty"`
	Index  int    `json:"index,omitempty"`
	Items  int    `json:"items,omitempty"`

	State string `json:"state"`
	Phase string `json:"phase"`
	// Due is the time before which it does not go on.
	Due time.Time `json:"due,omitzero"`
	// Input is the state's, and Variables are those of the thread's own scope.
	Input     value.Value `json:"input,omitzero"`
	Variables value.Value `json:"variables,omitzero"`
	// Entered and EnteredEvent tell when it came to the state, and LastEvent is its latest in the history.
	Entered      time.Time `json:"entered,omitzero"`
	EnteredEvent int       `json:"enteredEvent,omitempty"`
	LastEvent    int       `json:"lastEvent,omitempty"`
	// Retries counts those of each retrier.
	Retries []int `json:"retries,omitempty"`

	Attempt AttemptNote `json:"attempt,omitzero"`
}

// AttemptNote is one try at the work of a state.
type AttemptNote struct {
	// Token tells it from any other, and is its task token.
	Token     string      `json:"token,omitempty"`
	Arguments value.Value `json:"arguments,omitzero"`
	// Role is that of the task's Credentials.
	Role string `json:"role,omitempty"`
	// Timeout and Heartbeat are in seconds.
	Timeout   int `json:"timeout,omitempty"`
	Heartbeat int `json:"heartbeat,omitempty"`
	// Activity is the ARN of the activity at which the task waits for a worker.
	Activity string `json:"activity,omitempty"`
	// Child is the execution that it waits for, and Fork the id of the row that counts its threads.
	Child string `json:"child,omitempty"`
	Fork  string `json:"fork,omitempty"`
	// Result or Failure is set once it is over.
	Result  value.Value     `json:"result,omitzero"`
	Failure *states.Failure `json:"failure,omitempty"`
}

// ForkNote counts the threads of a Parallel or Map state. That of a distributed Map is its run, whose ARN is the row's id.
type ForkNote struct {
	Execution   string `json:"execution"`
	State       string `json:"state"`
	Concurrency int    `json:"concurrency,omitempty"`
	// Threads counts branches, iterations or child executions, and Items what those were given.
	Threads Tally `json:"threads"`
	Items   Tally `json:"items"`

	ToleratedCount      int       `json:"toleratedCount,omitempty"`
	ToleratedPercentage float64   `json:"toleratedPercentage,omitempty"`
	Status              string    `json:"status"`
	Stopped             time.Time `json:"stopped,omitzero"`
}

// Tally is a count of a fork's.
type Tally struct {
	Total     int `json:"total,omitempty"`
	Started   int `json:"started,omitempty"`
	Succeeded int `json:"succeeded,omitempty"`
	Failed    int `json:"failed,omitempty"`
}

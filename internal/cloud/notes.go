package cloud

import (
	"encoding/json"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud/blob"
	"formwork/internal/value"
)

// Notes are what a service keeps about a row besides its model. Each field is one
// service's alone, and its zero value means that there is no such note.
//
// The JSON is the state format. A Go map, a MarshalJSON method or the option ",string"
// would take a row off quickjson's fast path, so what is keyed by a user's names is a
// value, which also keeps its order.
type Notes struct {
	// Policy is the toolkit's: the resource policy of a queue, topic or secret.
	Policy value.Value `json:"Policy,omitzero"`

	// Lineage is anyone's: what has led to a message, a record, an execution or a job.
	Lineage aws.Lineage `json:"lineage,omitempty"`
	// Job and Notice are the cloud's own, on rows of those kinds.
	Job    *JobNote `json:"job,omitempty"`
	Notice *Notice  `json:"notice,omitempty"`

	// Group is Auto Scaling's: the group that holds an instance.
	Group string `json:"group,omitempty"`
	// Source is Auto Scaling's: what an instance was launched from, as the API shows it.
	Source value.Value `json:"source,omitzero"`

	// RequestDigest is Cloud Control's: it tells a repeated request from another with the same token.
	RequestDigest string `json:"requestDigest,omitempty"`

	// ClientToken is the toolkit's: the token of the call that made a resource.
	ClientToken string `json:"clientToken,omitempty"`
	// Default is EC2's: AWS made the resource itself.
	Default Flag `json:"default,omitempty"`
	// Pooled is EC2's: a VPC's or subnet's range is from an IPAM pool, and so made up.
	Pooled Flag `json:"pooled,omitempty"`
	// ZoneAssumed is EC2's: an instance's zone is that of a subnet that is only assumed.
	ZoneAssumed Flag `json:"zoneAssumed,omitempty"`
	// DeleteOnTermination is EC2's: an attachment's volume is deleted with its instance.
	DeleteOnTermination Flag `json:"deleteOnTermination,omitempty"`
	// IngressEdited is EC2's: a call has changed a security group's inbound rules.
	IngressEdited Flag `json:"Ingress,omitempty"`
	// EgressEdited is EC2's: a call has changed a security group's outbound rules.
	EgressEdited Flag `json:"Egress,omitempty"`
	// Interface is EC2's: an instance's primary network interface, or that of an Elastic IP's association.
	Interface string `json:"interface,omitempty"`
	// Endpoint is EC2's: the VPC endpoint that a network interface belongs to.
	Endpoint string `json:"endpoint,omitempty"`
	// Public is EC2's: the public address of an interface or an association.
	// On an instance it is "true", if that gets an address whenever it runs.
	Public string `json:"public,omitempty"`
	// Private is EC2's: the private address of an association.
	Private string `json:"private,omitempty"`
	// Allocation is EC2's: the Elastic IP of an association.
	Allocation string `json:"allocation,omitempty"`
	// TemplateVersions is EC2's: the list of a launch template's versions, in the API's shape.
	TemplateVersions value.Value `json:"versions,omitzero"`

	// Inline is IAM's: it maps the names of the policies that others have put in a principal
	// to their Document and, unless a call did it, the resource that they were made By.
	Inline value.Value `json:"Inline,omitzero"`
	// Attached is IAM's: it is like Inline, but for the ARNs of managed policies, which have no Document.
	Attached value.Value `json:"Attached,omitzero"`

	// Code is Lambda's: that of a function, a version or a layer.
	Code Archive `json:"Code,omitzero"`
	// Layers are Lambda's: the code of a function's or a version's layers, as it was when they were added.
	Layers []Archive `json:"Layers,omitzero"`
	// Revision is Lambda's: it changes with whatever a version keeps.
	Revision string `json:"Revision,omitempty"`
	// LastVersion is Lambda's: the number of a function's newest version.
	LastVersion int `json:"LastVersion,omitempty"`
	// FunctionModel is Lambda's: the function as it was when a version was published.
	FunctionModel value.Value `json:"Model,omitzero"`

	// FirstEvent is CloudWatch Logs': the time of the first event written to a stream, in milliseconds.
	FirstEvent *int64 `json:"firstEventTimestamp,omitempty"`
	// LastEvent is CloudWatch Logs': the same for the last.
	LastEvent *int64 `json:"lastEventTimestamp,omitempty"`
	// Writes is CloudWatch Logs': how often a group was written to.
	Writes int `json:"writes,omitempty"`

	// MasterSecret is RDS's: the ARN of the secret in which it manages a database's password.
	MasterSecret string `json:"secret,omitempty"`

	// PlainKeys is S3's: a bucket's objects are stored under their keys, and not under the escaped keys of format 2.
	PlainKeys bool `json:"plainKeys,omitempty"`
	// BucketSettings are S3's.
	BucketSettings

	// AfterCompletion is the Scheduler's: a schedule's ActionAfterCompletion.
	AfterCompletion string `json:"afterCompletion,omitempty"`

	// DeletionDate is Secrets Manager's: the end of a deleted secret's recovery window.
	DeletionDate time.Time `json:"DeletionDate,omitzero"`
	// Stages are Secrets Manager's: a version's labels. They are nil if it never had one.
	Stages []string `json:"Stages,omitzero"`

	// Owner is SNS's: the account that made a subscription.
	Owner string `json:"Owner,omitempty"`
	// Subscriptions is SNS's: it maps the ARNs of a topic's subscriptions to a list of their account and region.
	Subscriptions value.Value `json:"Subscriptions,omitzero"`

	// Used is SQS's: a queue has had a message.
	Used bool `json:"Used,omitempty"`
	// VisibleAt is SQS's: when a message may next be received, as milliseconds in decimal.
	VisibleAt string `json:"VisibleAt,omitempty"`
	// Behind is SQS's: a message of a FIFO queue came after another of its group that is still there.
	Behind bool `json:"Behind,omitempty"`
	// Receipt is SQS's: the handle with which a message was last received.
	Receipt string `json:"Receipt,omitempty"`

	// Workflow, Execution, Thread and Fork are Step Functions', on rows of those kinds.
	Workflow  *WorkflowNote  `json:"workflow,omitempty"`
	Execution *ExecutionNote `json:"execution,omitempty"`
	Thread    *ThreadNote    `json:"thread,omitempty"`
	Fork      *ForkNote      `json:"fork,omitempty"`

	// Version is SSM's: the number of a parameter's version, which the first leaves out.
	Version int `json:"Version,omitempty"`
	// Plain is SSM's: the text of a SecureString, marked as secret.
	Plain value.Value `json:"Plain,omitzero"`
	// KeyID is SSM's: the key of a SecureString.
	KeyID string `json:"KeyId,omitempty"`
}

// UnmarshalJSON also reads the two notes that earlier versions stored without a key.
func (n *Notes) UnmarshalJSON(data []byte) error {
	type keyed Notes
	switch data[0] {
	case '{':
		return json.Unmarshal(data, (*keyed)(n))
	case '"':
		return json.Unmarshal(data, &n.RequestDigest)
	}
	return json.Unmarshal(data, &n.Writes)
}

// Flag is a boolean that is stored as a text. Any text sets it.
type Flag string

// The texts with which flags are set.
const (
	True   Flag = "true"
	Edited Flag = "edited"
)

// IsSet reports whether a row has the flag.
func (f Flag) IsSet() bool { return f != "" }

// Archive is the code of a function or a layer.
type Archive struct {
	// Blob is the zip file. Inline code, an image and missing code have none.
	Blob blob.ID `json:"Blob,omitempty"`
	// SHA256 is base64: of the zip file, or else of what stands for it.
	SHA256 string `json:"SHA256,omitempty"`
	Size   int    `json:"Size"`
	// Missing names code that is assumed to exist and is not here, such as s3://bucket/key.
	Missing string `json:"Missing,omitempty"`
}

// BucketSetting is a part of a bucket as a call last put it.
type BucketSetting struct {
	// Document is the call's, and holds for as long as the bucket's property equals Property.
	Document value.Value `json:"Document,omitzero"`
	Property value.Value `json:"Property,omitzero"`
}

// BucketSettings are the parts of a bucket that have calls of their own, stored under their properties' names.
type BucketSettings struct {
	Accelerate        BucketSetting `json:"AccelerateConfiguration,omitzero"`
	CORS              BucketSetting `json:"CorsConfiguration,omitzero"`
	Encryption        BucketSetting `json:"BucketEncryption,omitzero"`
	Lifecycle         BucketSetting `json:"LifecycleConfiguration,omitzero"`
	Logging           BucketSetting `json:"LoggingConfiguration,omitzero"`
	Notification      BucketSetting `json:"NotificationConfiguration,omitzero"`
	Ownership         BucketSetting `json:"OwnershipControls,omitzero"`
	Tagging           BucketSetting `json:"Tags,omitzero"`
	Versioning        BucketSetting `json:"VersioningConfiguration,omitzero"`
	Website           BucketSetting `json:"WebsiteConfiguration,omitzero"`
	ObjectLock        BucketSetting `json:"ObjectLockConfiguration,omitzero"`
	PublicAccessBlock BucketSetting `json:"PublicAccessBlockConfiguration,omitzero"`
}

package sarif

// The part of the SARIF object model that refleak writes. The types of go-sarif
// would pad each result and location with empty lists and with -1 for "unset".

const (
	schemaURI = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	rootID    = "SRCROOT"
)

type (
	document struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}
	run struct {
		Tool        tool                `json:"tool"`
		Bases       map[string]artifact `json:"originalUriBaseIds"`
		Invocations []invocation        `json:"invocations"`
		ColumnKind  string              `json:"columnKind"`
		Results     []result            `json:"results"`
	}
	tool struct {
		Driver driver `json:"driver"`
	}
	driver struct {
		Name    string `json:"name"`
		Version string `json:"version,omitempty"`
		Rules   []rule `json:"rules"`
	}
	rule struct {
		ID            string        `json:"id"`
		Name          string        `json:"name"`
		Summary       message       `json:"shortDescription,omitzero"`
		Description   message       `json:"fullDescription,omitzero"`
		Help          message       `json:"help,omitzero"`
		Configuration configuration `json:"defaultConfiguration,omitzero"`
		Properties    properties    `json:"properties"`
	}
	properties struct {
		Tags     []string `json:"tags"`
		Severity Level    `json:"problem.severity,omitempty"`
	}
	configuration struct {
		Level Level `json:"level"`
	}
	invocation struct {
		Successful    bool           `json:"executionSuccessful"`
		Folder        artifact       `json:"workingDirectory"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Level   Level   `json:"level"`
		Message message `json:"message"`
	}
	result struct {
		RuleID       string       `json:"ruleId"`
		Level        Level        `json:"level,omitempty"`
		Message      message      `json:"message"`
		Locations    []location   `json:"locations"`
		Fingerprints fingerprints `json:"partialFingerprints"`
		Related      []location   `json:"relatedLocations,omitempty"`
		Stacks       []stack      `json:"stacks,omitempty"`
		Flows        []codeFlow   `json:"codeFlows,omitempty"`
	}
	fingerprints struct {
		Line string `json:"primaryLocationLineHash"`
	}
	codeFlow struct {
		Threads []threadFlow `json:"threadFlows"`
	}
	threadFlow struct {
		Steps []step `json:"locations"`
	}
	message struct {
		Text string `json:"text"`
	}
	location struct {
		ID       int       `json:"id,omitempty"`
		Physical physical  `json:"physicalLocation,omitzero"`
		Logical  []logical `json:"logicalLocations,omitempty"`
		Message  message   `json:"message,omitzero"`
	}
	physical struct {
		Artifact artifact `json:"artifactLocation"`
		Region   region   `json:"region,omitzero"`
	}
	artifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	region struct {
		Line      int `json:"startLine"`
		Column    int `json:"startColumn"`
		EndLine   int `json:"endLine"`
		EndColumn int `json:"endColumn,omitempty"`
	}
	logical struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
	stack struct {
		Frames []step `json:"frames"`
	}
	step struct {
		Location location `json:"location"`
	}
)

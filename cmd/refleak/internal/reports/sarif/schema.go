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
		Results     []result            `json:"results"`
	}
	tool struct {
		Driver driver `json:"driver"`
	}
	driver struct {
		Name  string `json:"name"`
		Rules []rule `json:"rules,omitempty"`
	}
	rule struct {
		ID            string        `json:"id"`
		Description   message       `json:"shortDescription,omitzero"`
		Configuration configuration `json:"defaultConfiguration,omitzero"`
	}
	configuration struct {
		Level Level `json:"level"`
	}
	invocation struct {
		Successful    bool           `json:"executionSuccessful"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Level   Level   `json:"level"`
		Message message `json:"message"`
	}
	result struct {
		RuleID    string     `json:"ruleId"`
		Level     Level      `json:"level,omitempty"`
		Message   message    `json:"message"`
		Locations []location `json:"locations"`
		Related   []location `json:"relatedLocations,omitempty"`
		Stacks    []stack    `json:"stacks,omitempty"`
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
		Line   int `json:"startLine"`
		Column int `json:"startColumn,omitempty"`
	}
	logical struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
	stack struct {
		Frames []frame `json:"frames"`
	}
	frame struct {
		Location location `json:"location"`
	}
)

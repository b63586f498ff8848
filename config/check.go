package config

// Check is a rule that each row must meet. It is written as an expression, or in YAML as an entry of a mapping from
// names to expressions.
type Check struct {
	// Name, if set, starts the reason of each row that the rule rejects.
	Name string `koanf:"name" json:",omitzero"`
	// Rule is an expression on the row's typed values, in which old.COLUMN is the stored value.
	Rule string `koanf:"rule" json:",omitzero"`
}

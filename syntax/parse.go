package syntax

// ParsePlan parses plan text into a 2.0-ext program whose one root is a [Block].
// The error is [Faults].
func ParsePlan(src string) (*Program, error) {
	program, faults := parsePlan(src, 0, nil)
	return program, faults.err()
}

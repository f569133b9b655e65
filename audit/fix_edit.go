package audit

// Edit replaces a stretch of a file. Its positions are counted as a Finding's, in the file as it was
// scanned, and its end is not part of it.
type Edit struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Text      string `json:"text"`
}

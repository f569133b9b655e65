package supervisor

// arm64 never had the older forms of calls.
var legacyCalls map[Kind]callTable

// The store's format version and the vector widths that it has indexes for. No parameters.
CYPHER 25
MATCH (s:AffectGraphStore {ag_key: 'store'})
RETURN s.version AS version, coalesce(s.widths, []) AS widths

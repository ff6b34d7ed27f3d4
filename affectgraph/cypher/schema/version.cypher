// The store's format version, the vector widths that it indexes, and an id. No parameters.
CYPHER 25
MATCH (s:AffectGraphStore {ag_key: 'store'})
RETURN s.version AS version, coalesce(s.widths, []) AS widths, elementId(s) AS identity

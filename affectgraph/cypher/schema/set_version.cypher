// Record that the store has reached format $version and has indexes for $widths.
CYPHER 25
MERGE (s:AffectGraphStore {ag_key: 'store'})
SET s.version = CASE WHEN s.version > $version THEN s.version ELSE $version END,
    s.widths = coll.distinct(coalesce(s.widths, []) + $widths)

// The tombstones that forgetting has left. No parameters.
CYPHER 25
MATCH (f:Forgotten) WHERE f.ag_key STARTS WITH $owner
RETURN substring(f.ag_key, size($owner)) AS tombstone ORDER BY f.ag_key

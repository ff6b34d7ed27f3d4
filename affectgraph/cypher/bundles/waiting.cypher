// The first $limit queued facts.
CYPHER 25
MATCH (w:Waiting) WHERE w.ag_key STARTS WITH $owner
WITH w ORDER BY w.ag_key LIMIT $limit
RETURN substring(w.ag_key, size($owner)) AS key, w.payload AS payload ORDER BY key

// Take the first $limit queued facts out of the queue.
CYPHER 25
MATCH (w:Waiting) WHERE w.ag_key STARTS WITH $owner
WITH w ORDER BY w.ag_key LIMIT $limit
LET key = substring(w.ag_key, size($owner)), payload = w.payload
DELETE w
RETURN key, payload ORDER BY key

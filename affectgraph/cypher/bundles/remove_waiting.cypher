// Remove the queued facts that have the $keys.
CYPHER 25
UNWIND $keys AS key
MATCH (w:Waiting {ag_key: $owner + key})
DELETE w

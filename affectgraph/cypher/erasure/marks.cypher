// The marks that forgetting has left. No parameters.
CYPHER 25
MATCH (f:Forgotten) WHERE f.ag_key STARTS WITH $owner
RETURN substring(f.ag_key, size($owner)) AS mark ORDER BY f.ag_key

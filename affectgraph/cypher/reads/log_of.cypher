// The log entries whose keys start with one of $prefixes.
CYPHER 25
UNWIND $prefixes AS prefix
MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner + prefix
RETURN properties(l) AS entry ORDER BY l.number

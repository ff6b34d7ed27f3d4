// The $limit latest erasures whose keys start with $prefix: a user's, or with '' everyone's.
CYPHER 25
MATCH (n:Erasure) WHERE n.ag_key STARTS WITH $prefix
RETURN properties(n) AS erasure ORDER BY n.at DESC LIMIT $limit

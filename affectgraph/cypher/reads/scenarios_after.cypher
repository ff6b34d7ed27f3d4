// The next $limit scenarios after the key $after.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key > $after AND s.ag_key < $owner + 't'
WITH s ORDER BY s.ag_key LIMIT $limit
RETURN s.ag_key AS key, properties(s) AS scenario

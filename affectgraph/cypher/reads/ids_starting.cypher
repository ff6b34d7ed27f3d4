// Up to five scenario ids that start with $prefix.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner + 's:' + $prefix
RETURN s.uid AS id ORDER BY s.ag_key LIMIT 5

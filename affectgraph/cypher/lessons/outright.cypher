// The teachings that a call gave, and not a message, oldest first. No parameters.
CYPHER 25
MATCH (t:Teaching) WHERE t.ag_key STARTS WITH $owner AND t.by IN ['call', 'quoted', 'model']
RETURN properties(t) AS teaching ORDER BY t.at, t.uid

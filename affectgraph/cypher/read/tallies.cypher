// Every scenario's running counts, cold ones included. No parameters.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner
RETURN s.uid AS id, s.type AS type, s.domain AS domain, s.tally AS tally, s.traits AS traits
ORDER BY s.ag_key

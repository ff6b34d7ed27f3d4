// When each scenario was opened and last touched. No parameters.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner
RETURN s.opened_at AS opened_at, s.touched_at AS touched_at

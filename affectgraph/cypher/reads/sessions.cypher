// The scenarios that hold runtime state, latest first. No parameters.
CYPHER 25
MATCH (s:Scenario {ag_session: $owner})
RETURN s.uid AS id ORDER BY s.last_at DESC LIMIT 1000

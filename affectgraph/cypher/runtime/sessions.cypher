// The scenarios that hold runtime state, latest first. No parameters.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at IS NOT NULL AND s.is_session
RETURN s.uid AS id ORDER BY s.last_at DESC LIMIT 1000

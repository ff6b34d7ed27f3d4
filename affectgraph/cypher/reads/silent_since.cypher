// The scenarios that hold a temporary state and were last active by $before.
CYPHER 25
MATCH (s:Scenario {ag_temporary: $owner}) WHERE s.last_at <= $before
RETURN s.uid AS id

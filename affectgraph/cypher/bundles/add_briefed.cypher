// Add $lines to what the agent of the scenario $id was told. The latest 100 are kept.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
SET s.briefed = (coalesce(s.briefed, []) + $lines)[-100..]

// Each project, with its number of scenarios, the latest first. No parameters.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) WHERE s.project IS NOT NULL
RETURN s.project AS name, count(*) AS scenarios, max(s.last_at) AS last_at
ORDER BY last_at DESC, name

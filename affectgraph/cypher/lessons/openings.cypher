// When each scenario between $since and $until was opened, by project.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at >= $since AND s.opened_at < $until
RETURN s.project AS project, collect(s.opened_at) AS opened

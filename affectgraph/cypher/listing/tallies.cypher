// The project, time and tally of each scenario last active since $since, of $project unless that is
// null.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})
WHERE s.last_at >= $since AND ($project IS NULL OR s.project = $project)
RETURN s.project AS project, s.last_at AS at, s.tally AS tally

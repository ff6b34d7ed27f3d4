// The $limit scenarios that were last active by $now, in one of the $projects and on the $branch
// unless those are null.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at <= $now
  AND ($projects IS NULL OR s.project IN $projects) AND ($branch IS NULL OR s.branch = $branch)
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT $limit
RETURN properties(s) AS scenario

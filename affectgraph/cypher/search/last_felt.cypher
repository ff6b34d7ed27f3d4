// The scenario most recently active by $now that has an emotion.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at <= $now AND s.left IS NOT NULL
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 1
RETURN properties(s) AS scenario

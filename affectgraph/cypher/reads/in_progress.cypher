// The unfinished scenario that was most recently active between $since and $until.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at >= $since AND s.opened_at <= $until
  AND s.ag_open_in IS NOT NULL AND NOT s.state IN $final
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 1
RETURN properties(s) AS scenario

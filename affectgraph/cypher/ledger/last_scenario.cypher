// The scenario other than $id that was last active between $since and $at.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE $since <= s.last_at <= $at AND s.uid <> $id
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 40
RETURN properties(s) AS scenario ORDER BY s.last_at DESC, s.uid LIMIT 1

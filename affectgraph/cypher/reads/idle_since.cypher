// The scenarios that were last active before $before, oldest first.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at < $before
RETURN s.uid AS id ORDER BY s.ag_user, s.last_at

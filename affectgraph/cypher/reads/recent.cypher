// The $limit most recently active scenarios, of the domain $domain and with $cold where those
// are not null.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
WHERE s.last_at IS NOT NULL
  AND ($domain IS NULL OR s.domain = $domain) AND ($cold IS NULL OR s.cold = $cold)
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT $limit
RETURN properties(s) AS scenario

// The scenarios whose id has an ending that matches $pattern.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})
WHERE s.last_at IS NOT NULL AND s.uid =~ '(?s).*' + $pattern
RETURN s.uid AS id, s.source AS source, s.opened_at AS opened_at

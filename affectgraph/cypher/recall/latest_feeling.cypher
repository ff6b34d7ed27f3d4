// The scenario most recently active by $now that left a feeling, and that feeling.
CYPHER 25
MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at <= $now AND s.left IS NOT NULL
RETURN s.uid AS id, s.left AS left ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 1

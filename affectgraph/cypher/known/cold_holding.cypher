// Up to $limit cold scenarios whose first or last messages have the most of the hashes in $marks.
CYPHER 25
MATCH (p:Persona {ag_key: $owner}) WHERE p.cold > 0
MATCH (s:Scenario {ag_user: $user}) WHERE s.last_at IS NOT NULL AND s.cold
LET shared = size([mark IN s.ends WHERE mark IN $marks])
FILTER shared > 0
RETURN s.uid AS id ORDER BY shared DESC, s.last_at DESC LIMIT $limit

// The $limit latest log entries up to $now, oldest first.
CYPHER 25
MATCH (l:Signal {ag_user: $user}) USING INDEX SEEK l:Signal(ag_user, at)
WHERE l.at <= $now
WITH l ORDER BY l.ag_user DESC, l.at DESC LIMIT $limit
RETURN properties(l) AS entry ORDER BY l.at, l.number

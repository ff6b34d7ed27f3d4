// The latest signals up to $now that touched $node, or $domain before $opened, newest first.
CYPHER 25
MATCH (l:Signal {ag_user: $user}) USING INDEX SEEK l:Signal(ag_user, at)
WHERE $since <= l.at <= $now AND l.kind = 'signal'
  AND ($node IN l.nodes OR ($domain IN l.nodes AND l.at <= $opened))
WITH l ORDER BY l.ag_user DESC, l.at DESC LIMIT 600
RETURN properties(l) AS entry ORDER BY l.at DESC, l.number DESC

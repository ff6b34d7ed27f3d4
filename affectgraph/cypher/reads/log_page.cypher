// The next $limit log entries after ($at, $number), in time order.
CYPHER 25
MATCH (l:Signal {ag_user: $user}) USING INDEX SEEK l:Signal(ag_user, at)
WHERE l.at >= $at AND (l.at > $at OR l.number > $number)
WITH l ORDER BY l.ag_user, l.at, l.number LIMIT $limit
RETURN properties(l) AS entry

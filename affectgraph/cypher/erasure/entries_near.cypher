// The $before log entries up to ($at, $number) and the $after ones past it, of those that were made
// in one of the $domains or touched one of the $nodes. In time order.
// With OR for the CASE, Neo4j would lose the index's order and sort the whole log.
CYPHER 25
CALL () {
  MATCH (l:Signal {ag_user: $user}) USING INDEX SEEK l:Signal(ag_user, at)
  WHERE l.at <= $at AND CASE l.at WHEN $at THEN l.number <= $number ELSE true END
    AND (l.domain IN $domains OR any(node IN l.nodes WHERE node IN $nodes))
  RETURN l ORDER BY l.ag_user DESC, l.at DESC, l.number DESC LIMIT $before
  UNION ALL
  MATCH (l:Signal {ag_user: $user}) USING INDEX SEEK l:Signal(ag_user, at)
  WHERE l.at >= $at AND CASE l.at WHEN $at THEN l.number > $number ELSE true END
    AND (l.domain IN $domains OR any(node IN l.nodes WHERE node IN $nodes))
  RETURN l ORDER BY l.ag_user, l.at, l.number LIMIT $after
}
RETURN properties(l) AS entry ORDER BY l.at, l.number

// One level of propagation. $scenarios and $domains are the frontier, as [key, reach]; $best maps
// keys to their reach so far. Returns the $most strongest nodes that improve on it and stay above
// $floor, at $hop a link. A scenario is open if it is not closed, had an event after $open_since
// and had begun by $open_until.
// `general` holds unrelated things. It passes a signal on to its open scenarios only if that is
// meant for $everywhere, or it was related to a domain by hand. None passes between two of them
// only because one came next.
CYPHER 25
CALL () {
  UNWIND $scenarios AS here
  MATCH (s:Scenario {ag_key: here[0]})-[:IN_DOMAIN]->(home:Domain)
  CALL (s, home) {
    RETURN home AS next, 1.0 AS weight
    UNION ALL
    LET related = [(home)-[r:RELATED]-(other) | [other.name, r.weight]]
    MATCH (s)-[edge:EMOTION_EDGE]-(next)
    LET domain = next.domain
    FILTER NOT (domain = 'general' AND home.name = 'general' AND edge.relation = 'transition')
    RETURN next, edge.weight * CASE domain
      WHEN home.name THEN 1.0
      ELSE coalesce(head([pair IN related WHERE pair[0] = domain | pair[1]]), 0.0)
    END AS weight
  }
  RETURN here, next, weight
  UNION ALL
  UNWIND $domains AS here
  MATCH (:Domain {ag_key: here[0]})-[r:RELATED]-(next)
  RETURN here, next, r.weight AS weight
  UNION ALL
  UNWIND $domains AS here
  FILTER $everywhere OR here[0] <> $owner + 'd:general'
    OR EXISTS { (:Domain {ag_key: here[0]})-[r:RELATED]-() WHERE r.weight > 0 }
  MATCH (next:Scenario {ag_open_in: here[0]})
  WHERE next.last_at >= $open_since AND next.opened_at <= $open_until
  RETURN here, next, 1.0 AS weight
}
LET reach = here[1] * weight * $hop
FILTER reach > $floor
WITH next, max([reach, here[0]]) AS route
LET key = next.ag_key
FILTER route[0] > coalesce($best[key], 0.0) + 1e-12
WITH next, key, route ORDER BY round(route[0], 12) DESC, key LIMIT $most
RETURN collect([
  key, route[0], route[1], next.mood,
  next:Domain OR (next.ag_open_in IS NOT NULL AND next.last_at >= $open_since
                  AND next.opened_at <= $open_until),
  next.last_at
]) AS reached

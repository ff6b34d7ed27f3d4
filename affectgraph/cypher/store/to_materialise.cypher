// The domains and the next $limit hot scenarios after the key $after, and whether the plain values
// of each were last stored by $stale.
CYPHER 25
CALL () {
  MATCH (n:Domain) WHERE n.ag_key STARTS WITH $owner AND n.ag_key > $after
  RETURN n
  UNION ALL
  MATCH (n:Scenario) WHERE n.ag_key > $after AND n.ag_key < $owner + 't' AND NOT n.cold
  RETURN n ORDER BY n.ag_key LIMIT $limit
}
RETURN n.ag_key AS key, n.mood AS mood, coalesce(n.swept_at, -1e12) <= $stale AS due
ORDER BY key

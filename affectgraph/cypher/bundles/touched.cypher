// The next $limit scenarios after the id $after that were touched at or after $since, or may have been.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key > $owner + 's:' + $after AND s.ag_key < $owner + 't'
  AND coalesce(s.touched_at, $since) >= $since
RETURN s.uid AS id ORDER BY s.ag_key LIMIT $limit

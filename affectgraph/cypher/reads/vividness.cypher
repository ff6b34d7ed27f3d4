// The next $limit hot scenarios after the key $after, with what decides whether they are cold at
// $now.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key > $after AND s.ag_key < $owner + 't' AND NOT s.cold
WITH s ORDER BY s.ag_key LIMIT $limit
RETURN s.ag_key AS key, properties(s) AS scenario,
  coalesce(head(COLLECT {
    MATCH (s)-[:FELT]->(m)
    LET days = CASE WHEN $now > m.at THEN ($now - m.at) / 86400 ELSE 0 END
    RETURN max(m.strength * exp(-m.decay_rate * days))
  }), 0.0) AS vividness

// The scenarios in $ids, each with its troubled topics.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario,
  COLLECT { MATCH (s)-[:HAS_TOPIC]->(t) WHERE t.gap IS NOT NULL RETURN properties(t) } AS topics

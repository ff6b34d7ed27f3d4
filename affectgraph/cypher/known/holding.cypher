// Up to $limit hot scenarios that hold the most of the words in $marks. The id of a message that
// came with no scenario starts with the hash of its words. A hash that many hold says little.
CYPHER 25
UNWIND $marks AS mark
LET holders = COLLECT {
  MATCH (e:Event) WHERE e.ag_key STARTS WITH $owner + mark
  RETURN e.scenario_id LIMIT 200
}
UNWIND coll.distinct(holders) AS id
RETURN id, sum(1.0 / size(holders)) AS weight
ORDER BY weight DESC, id LIMIT $limit

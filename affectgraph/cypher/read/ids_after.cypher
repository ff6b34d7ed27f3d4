// The next $limit scenarios after the key $after.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key > $after AND s.ag_key < $owner + 't'
RETURN s.ag_key AS key, s.uid AS id, s.encoded_by AS encoded_by,
  s.cold_file AS cold_file, s.cold_sha256 AS cold_sha256
ORDER BY key LIMIT $limit

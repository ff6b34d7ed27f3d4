// The $limit latest verdicts of hot scenarios, latest first.
CYPHER 25
MATCH (v:Verdict) WHERE v.ag_key STARTS WITH $owner
WITH v ORDER BY v.at DESC, v.number DESC LIMIT $limit
RETURN properties(v) AS verdict

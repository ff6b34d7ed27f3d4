// The verdict $id.
CYPHER 25
MATCH (v:Verdict {ag_key: $owner + $id})
RETURN properties(v) AS verdict

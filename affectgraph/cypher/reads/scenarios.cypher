// The scenarios in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (s:Scenario {ag_key: $owner + 's:' + id})
RETURN properties(s) AS scenario

// Note that the scenario $id was the first hit of a recall at $now.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
WHERE coalesce(s.recalled_at, 0) < $now
SET s.recalled_at = $now

// What the assistant last said in the scenario $id.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})
RETURN coalesce(s.last_reply, '') AS last_reply

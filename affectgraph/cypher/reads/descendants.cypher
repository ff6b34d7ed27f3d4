// The mood and last activity of every descendant of the scenario $id.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})<-[:PART_OF]-+(s)
RETURN s.uid AS id, s.mood AS mood, s.last_at AS last_at ORDER BY id

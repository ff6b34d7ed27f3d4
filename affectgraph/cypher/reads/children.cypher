// The scenarios that are a part of the scenario $id.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})<-[:PART_OF]-(child)
RETURN child.uid AS id ORDER BY id

// Delete the segments or stub of each scenario in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[:HAS_SEGMENT]->(g)
DETACH DELETE g

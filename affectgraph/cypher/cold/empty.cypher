// Delete the events, emotions, expectations and segments or stub of each scenario in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (:Scenario {ag_key: $owner + 's:' + id})-[:HAS_EVENT|FELT|EXPECTS|HAS_SEGMENT]->(part)
DETACH DELETE part

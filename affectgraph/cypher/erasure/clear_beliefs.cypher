// Delete the beliefs and verdicts of the scenario $id.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:BELIEVES|RULED]->(part)
DETACH DELETE part

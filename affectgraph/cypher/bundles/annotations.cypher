// The stored annotations of the events of the scenario $id.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:HAS_EVENT]->(e)
WHERE e.ag_annotation IS NOT NULL
RETURN e.uid AS id, e.ag_annotation AS annotation

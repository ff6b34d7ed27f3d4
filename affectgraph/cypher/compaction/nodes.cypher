// Every node of the database. No parameters.
CYPHER 25
MATCH (n)
RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS values

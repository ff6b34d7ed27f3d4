// Every relationship of the database. No parameters.
CYPHER 25
MATCH (a)-[r]->(b)
RETURN elementId(a) AS start, elementId(b) AS end, type(r) AS type, properties(r) AS values

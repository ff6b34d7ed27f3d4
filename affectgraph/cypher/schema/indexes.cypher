// The names of our indexes. No parameters.
CYPHER 25
SHOW INDEXES YIELD name WHERE name STARTS WITH 'ag_'
RETURN name

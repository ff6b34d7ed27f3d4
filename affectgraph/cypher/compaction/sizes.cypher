// How many nodes, relationships and properties the whole database has. No parameters.
CYPHER 25
CALL () { MATCH (n) RETURN count(n) AS nodes, sum(size(keys(n))) AS node_properties }
CALL () { MATCH ()-[r]->() RETURN count(r) AS relationships, sum(size(keys(r))) AS properties }
RETURN *

// Drop the index $name. Neo4j refuses if a constraint owns it.
CYPHER 25
DROP INDEX $name IF EXISTS

// Wait until the indexes in $names are online.
CYPHER 25
UNWIND $names AS name
CALL db.awaitIndex(name, 300)
RETURN count(*) AS online
